/** Follows the manual's walk-throughs with the real commands. */
import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { Hub, projectPath } from "../support/hub.ts";
import { blocksOf } from "../support/manual.ts";

Deno.test("the guide leads from a sample to a stored order", async () => {
  const guide = projectPath("docs/suppliers.md");
  const [[sample], [mapper], [feed]] = ["csv", "ts", "toml"].map((language) => blocksOf(guide, language));
  using hub = new Hub();
  Deno.removeSync(`${hub.folder}/filehub.toml`);
  assert.equal((await hub.run("init")).code, 0);
  hub.write("data/drop/nord/NORD_1.csv", sample);
  const { stdout: draft } = await hub.run("mapper", "data/drop/nord/NORD_1.csv");
  const settled = draft.replace('dateOrder: ""', 'dateOrder: "DMY"').replace(
    'currency: ""',
    'currency: { value: "EUR" }',
  );
  assert.equal(settled.replace(/ \/\/.*|^\n?\/\/.*\n/gm, ""), mapper);

  hub.write("mappers/nord.ts", mapper);
  Deno.writeTextFileSync(`${hub.folder}/filehub.toml`, feed, { append: true });
  assert.deepEqual((await hub.job("intake")).outcomes, { "NORD_1.csv": "processed" });
  hub.settings.database = "embedded:data/db";
  assert.deepEqual(await hub.query("select order_date::text, order_total, currency from orders"), [
    { order_date: "2026-04-03", order_total: "56.25", currency: "EUR" },
  ]);
});

Deno.test("the first steps lead from an EDI order and its change to a webhook", async () => {
  const page = projectPath("docs/first-orders.md");
  const printed = [];
  await using receiver = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { type, data } = await request.json();
    printed.push(`${type} ${data.orderId} version ${data.version} ${data.orderTotal} ${data.currency}\n`);
    return new Response();
  });
  const sections = parse(blocksOf(page, "toml")[0].replace(":9000", `:${receiver.addr.port}`));
  using hub = new Hub(sections);
  for (const name of ["x12-850.edi", "x12-860.edi", "x12-860.edi"]) {
    hub.upload(`acme/${name}`, Deno.readFileSync(projectPath(`fixtures/orders/${name}`)));
    assert.deepEqual((await hub.job("intake")).outcomes, { [name]: "processed" });
  }
  assert.deepEqual(printed, blocksOf(page, "text"));
  assert.equal(hub.list("acme-answers").length, 3);
});
