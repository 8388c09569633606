import assert from "node:assert/strict";
import { FolderOutlet } from "../../lib/timesheets/folder-outlet.ts";
import { Hub } from "../support/hub.ts";
import { outboxNames, outboxRows } from "./support.ts";

const batch = (id) => ({
  id,
  fileName: "a.csv",
  rows: [{ contractor: "C", date: "2024-01-01", hours: "8", site: "A" }],
});
const newId = () => `filehub-${crypto.randomUUID()}`;

Deno.test("asking for a batch's fate fences its sender, and gives the same answer each time", async () => {
  using hub = new Hub();
  const [outlet, id] = [new FolderOutlet(`${hub.folder}/outbox`), newId()];
  const sender = await outlet.open(id);
  await sender.send(batch(1));
  assert.equal(await outlet.fateOf(id, 2), "dropped");
  await assert.rejects(sender.send(batch(2)));
  assert.deepEqual([await outlet.fateOf(id, 1), await outlet.fateOf(id, 2)], ["published", "dropped"]);
  assert.deepEqual(await outlet.leftovers(), [id]);
  await outlet.forget(id);
  assert.deepEqual([await outlet.fateOf(id, 1), outboxNames(hub)], [undefined, ["a.1.jsonl"]]);
});

Deno.test("a receipt whose rows were never moved out counts as dropped", async () => {
  using hub = new Hub();
  const id = newId();
  for (const name of ["1.rows", "1.receipt"]) hub.write(`outbox/.${id}/${name}`, "");
  assert.equal(await new FolderOutlet(`${hub.folder}/outbox`).fateOf(id, 1), "dropped");
});

Deno.test("a file from an earlier ledger is not overwritten", async () => {
  using hub = new Hub();
  const outlet = new FolderOutlet(`${hub.folder}/outbox`);
  for (const id of [newId(), newId()]) await (await outlet.open(id)).send(batch(1));
  assert.equal(outboxRows(hub).length, 2);
});
