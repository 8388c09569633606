import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { databaseSuite } from "../suites/database.ts";
import { Hub } from "../support/hub.ts";

Deno.test("intake on the embedded database", async (t) => {
  using hub = new Hub();
  await databaseSuite(t, hub);
});

Deno.test("a client that was connecting when its host stopped listening finds the next host", async () => {
  using hub = new Hub();
  await hub.query("select");
  const path = `${hub.folder}/db.locks/session`;
  Deno.renameSync(path, `${path}.next`);
  const leaving = Deno.listen({ transport: "unix", path });
  const rows = hub.query("select 1 as one");
  await sleep(200);
  leaving.close();
  Deno.renameSync(`${path}.next`, path);
  assert.deepEqual(await rows, [{ one: 1 }]);
});
