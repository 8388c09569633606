/** Whatever the analysis calls safe must give the bytes that xsltproc and Saxon give for the whole document. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { RangeReader } from "../../lib/transform/ranges.ts";
import { Threads } from "../../lib/transform/threads.ts";
import { SaxonHe } from "../../lib/transform/xslt/saxon-he.ts";
import { openTransformer } from "../../lib/transform/xslt/transform.ts";
import { Hub } from "../support/hub.ts";
import { saxonJars } from "../support/services/jars.ts";
import { generate, RECORDS } from "../transform/generator.ts";
import { xsl } from "../transform/support.ts";

/** `deno test -A tests/services/batches.test.ts -- FIRST_SEED COUNT` searches further. */
const [FIRST_SEED = 1, COUNT = 150] = Deno.args.map(Number);
const { signal } = new AbortController();

/** Yields each generated case that ran in batches, with its result. One engine serves them all. */
async function* batched(hub, version, count, engine) {
  using threads = new Threads(signal);
  const feed = { records: RECORDS, split: ["/out"], max_bytes: 1e8, params: {} };
  let batches = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + count; seed++) {
    const { stylesheet, input } = generate(seed, version);
    const paths = [hub.write(`${seed}.xsl`, stylesheet), hub.write(`${seed}.xml`, input)];
    const route = await openTransformer(paths[0], engine ?? threads);
    const observer = { begin: ({ mode }) => assert.equal(mode, "batches", "whole"), advance() {}, message() {} };
    const task = { feed, input: { path: paths[1] }, newPath: () => `${hub.work}/result`, threads, observer, signal };
    const parts = await route.run(task).catch((error) =>
      assert.match(error.message, /^whole/, `seed ${seed}: ${error}`)
    );
    if (parts) yield { seed, paths, stylesheet, result: parts.read(1, new RangeReader()).toString() };
    if (parts) batches++;
    else Deno.removeSync(paths[1]);
  }
  assert.ok(batches > count / 4 && batches < count * 3 / 4, `${batches} of ${count} ran in batches`);
}

function assertSame({ seed, stylesheet, result }, expected) {
  const bare = (xml) => xml.replace(/^<\?xml.*?\?>/, "").trim();
  const [ours, theirs] = [bare(result), bare(expected)];
  const from = Math.max(0, [...theirs].findIndex((character, index) => character !== ours[index]) - 60);
  const excerpts = [ours, theirs].map((xml) => JSON.stringify(xml.slice(from, from + 120)));
  assert.ok(ours === theirs, [`seed ${seed}`, stylesheet, ...excerpts].join("\n"));
}

Deno.test("generated stylesheets that run in batches give xsltproc's result", async () => {
  using hub = new Hub();
  for await (const found of batched(hub, "1.0", COUNT)) {
    assertSame(found, execFileSync("xsltproc", found.paths).toString());
    Deno.removeSync(found.paths[1]);
  }
});

Deno.test("generated stylesheets that run in batches on Saxon-HE give Saxon's result", async () => {
  using hub = new Hub();
  const jars = await saxonJars();
  using saxon = new SaxonHe(jars, signal);
  const all = await Array.fromAsync(batched(hub, "2.0", COUNT / 3, saxon));
  const whole = hub.write(
    "whole.xsl",
    xsl(
      `<xsl:template name="xsl:initial-template"><xsl:for-each select="${all.map(({ seed }) => seed)}">
        <xsl:result-document href="{.}.out" method="text"><xsl:value-of select="transform(map {
          'stylesheet-location': resolve-uri(. || '.xsl'), 'source-node': parse-xml(unparsed-text(. || '.xml')),
          'delivery-format': 'serialized' })?output"/></xsl:result-document></xsl:for-each></xsl:template>`,
      "3.0",
    ),
  );
  const java = ["-XX:TieredStopAtLevel=1", "-cp", jars.join(":"), "net.sf.saxon.Transform"];
  execFileSync("java", [...java, "-it", `-xsl:${whole}`, `-o:${hub.folder}/none`], { stdio: "pipe" });
  for (const found of all) assertSame(found, Deno.readTextFileSync(`${hub.folder}/${found.seed}.out`));
});
