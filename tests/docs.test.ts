import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "smol-toml";
import { FILE_JOBS } from "../lib/settings/settings.ts";
import { jobOfFeed, loadSettings } from "../jobs/all.ts";
import { loadMapper } from "../lib/orders/load-mapper.ts";
import { read } from "./support/orders.ts";
import { Hub, projectPath } from "./support/hub.ts";

const PAGES = globSync(["*.md", "{docs,bench}/*.md"].map(projectPath));
const VARIABLES = { HOOK_SECRET: "whsec_c2VjcmV0", SLACK_URL: "https://example.com/hook" };

function blocksOf(page, language) {
  const fenced = new RegExp(`^ *\`\`\`${language}\n([^]*?)^ *\`\`\``, "gm");
  return Array.from(Deno.readTextFileSync(page).matchAll(fenced), ([, text]) => text);
}

Deno.test("every settings example in the manual loads", async () => {
  const examples = PAGES.flatMap((page) => blocksOf(page, "toml"));
  assert.ok(examples.length > 5);
  for (const example of examples) {
    const document = parse(example.replace(/\$\{(\w+)\}/g, (_, name) => VARIABLES[name] ?? "value"));
    using hub = new Hub({ ...document, servers: { partners: { url: "file:drop" }, ...document.servers } });
    const settings = await loadSettings(`${hub.folder}/filehub.toml`);
    for (const job of FILE_JOBS) {
      for (const name of settings.feedNames(job)) settings.feed(name, jobOfFeed(settings, name).keys);
    }
  }
});

Deno.test("every link within the manual leads somewhere", () => {
  const anchorsOf = (page) =>
    Deno.readTextFileSync(page).match(/^#+ .*/gm).map((heading) =>
      heading.toLowerCase().replace(/^#+ |[^\w -]/g, "").replaceAll(" ", "-")
    );
  for (const page of PAGES) {
    for (const [link, path, anchor] of Deno.readTextFileSync(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)), `${page}: ${link}`);
    }
  }
});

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

Deno.test("each example of a table, and that of read(file), gives its order", async () => {
  using hub = new Hub();
  const [tables, guide] = ["tables", "suppliers"].map((page) => projectPath(`docs/${page}.md`));
  const samples = [...blocksOf(tables, "csv"), ...blocksOf(tables, "text"), blocksOf(guide, "text")[0]];
  const mappers = [...blocksOf(tables, "ts"), blocksOf(guide, "ts").at(-1)];
  assert.equal(samples.length, mappers.length);
  for (const [index, sample] of samples.entries()) {
    const { orders } = await read(await loadMapper(hub.write(`${index}.js`, mappers[index])), sample);
    assert.deepEqual(orders.map(({ orderDate, orderTotal }) => [orderDate, orderTotal]), [["2026-06-23", "96.60"]]);
  }
});
