import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { checkXml } from "../../lib/formats/xml/check.ts";
import { startReceiver } from "../support/receiver.ts";
import { elementsIn, openFeed, partsOf, xsl } from "./support.ts";

const split = "/a/r";
const COPY = { "main.xsl": xsl('<xsl:template match="/"><xsl:copy-of select="."/></xsl:template>') };
const ROUTES = [[{ split }, {}], [{ split }, COPY], [{ split, records: split }, COPY]];

Deno.test("a file gives the same records however it was saved", async () => {
  const xml = (encoding) => `<?xml version="1.0" encoding="${encoding}"?>\r\n<a><r n="é">Zoë</r><r/></a>`;
  const utf16 = Buffer.from(`\uFEFF${xml("UTF-16")}`, "utf16le");
  const clean = await partsOf(xml("UTF-8"), { split });
  assert.match(clean.parts[0], /<r n="é">Zoë<\/r>/);
  for (
    const [input, keys] of [
      [`\uFEFF${xml("utf-8")}`],
      [Buffer.from(xml("ISO-8859-1"), "latin1")],
      [utf16],
      [Buffer.from(utf16).swap16()],
      [xml("UTF-16")],
      [`\n ${xml("UTF-8")}`],
      [Buffer.from(xml("").replace(/^.*\r\n/, ""), "latin1"), { encoding: "windows-1252" }],
    ]
  ) assert.deepEqual((await partsOf(input, { split, ...keys })).parts, clean.parts);
});

Deno.test("a DOCTYPE's entities and default attributes are applied, and it is left out of the parts", async () => {
  const input = `<!DOCTYPE a SYSTEM "absent.dtd" [
    <!-- ]> --><!ENTITY % more "<!ENTITY co 'M&#252;ller &amp; Co'>"> %more;
    <!ENTITY said '"&co;"'> <!ENTITY record "<r>&co;</r>"> <!ATTLIST r kind CDATA "plain" id ID #IMPLIED>
  ]><a><r kind="&said;"><![CDATA[&co;]]></r>&record;</a>`;
  for (const [keys, files] of ROUTES) {
    const { parts } = await partsOf(input, { ...keys, max_records: 1 }, files);
    assert.deepEqual(
      elementsIn(parts, split).map(({ attributes, children }) => [attributes.kind, ...children]),
      [['"Müller & Co"', "&co;"], ["plain", "Müller & Co"]],
    );
    assert.doesNotMatch(parts.join(), /DOCTYPE/);
  }
});

Deno.test("entities are expanded wherever a read happens to end", async () => {
  const input = `<!DOCTYPE a [<!ENTITY e "é">]><a>${'<r n="&e;"><!-- &x; -->&e;</r>'.repeat(60_000)}</a>`;
  const { parts } = await partsOf(input, { split });
  assert.equal(parts.join("").split('<r n="é"><!-- &x; -->é</r>').length - 1, 60_000);
});

Deno.test("no DTD or external entity is fetched", async () => {
  await using receiver = await startReceiver();
  for (const [keys, files] of ROUTES) {
    const doctype =
      `<!DOCTYPE a SYSTEM "${receiver.url}" [<!ENTITY % p SYSTEM "${receiver.url}">%p;<!ENTITY e SYSTEM "${receiver.url}">]>`;
    assert.equal((await partsOf(`${doctype}<a><r/></a>`, keys, files)).records, 1);
    await assert.rejects(partsOf(`${doctype}<a><r>&e;</r></a>`, keys, files), {
      name: "Rejection",
      message: /"e" is external/,
    });
  }
  assert.deepEqual(receiver.requests, []);
});

const laughs = Array.from({ length: 12 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join("");
const FAULTS = {
  "a missing last byte": ["<a>\n<r/>\n</a", /line 3/],
  "a missing end tag": ["<a><r/>", /not well-formed/],
  "text after the root": ["<a><r/></a>x", /not well-formed/],
  "a mismatched tag": [`<a>${"<r/>\n".repeat(50_000)}<r></b></a>`, /^line 50001: the XML is not well-formed/],
  "a bare ampersand": ["<a><r>this & that</r></a>", /not well-formed/],
  "an undeclared entity": ['<!DOCTYPE a SYSTEM "a.dtd" [\n]>\n<a><r>&nbsp;</r></a>', /^line 3/],
  "an undeclared prefix": ["<a><r><p:b/></r></a>", /prefix/],
  "a control character": ["<a><r>\x01</r></a>", /not well-formed/],
  "late bytes that are not UTF-8": [
    Buffer.from(`<a>${"<r/>".repeat(400_000)}<r>é</r></a>`, "latin1"),
    /not utf-8 text/,
  ],
  "a false declaration": [Buffer.from('<?xml version="1.0" encoding="UTF-8"?><a><r>é</r></a>', "latin1"), /declar/],
  "markup before the declaration": ['<b>Notice</b>\n<?xml version="1.0"?><a><r/></a>', /before the declaration/],
  "no content": ["", /empty/],
  "CSV": ["id,name\n1,Ivo\n", /is not XML/],
  "deep nesting": [`<a><r>${"<b>".repeat(300)}${"</b>".repeat(300)}</r></a>`, /nested more than 256/],
  "endless attributes": [
    `<a><r ${Array.from({ length: 3000 }, (_, n) => `a${n}=""`).join(" ")}/></a>`,
    /2000 attributes/,
  ],
  "a billion laughs": [`<!DOCTYPE a [<!ENTITY e0 "ha">${laughs}]><a><r>&e12;</r></a>`, /Entities expand/],
  "an entity that holds itself": ['<!DOCTYPE a [<!ENTITY e "&e;">]><a><r n="&e;"/></a>', /Entities are nested/],
};

Deno.test("a faulty file is rejected in the same words, with or without a stylesheet", async (test) => {
  using stack = new DisposableStack();
  const feeds = [];
  for (const [keys, files] of ROUTES) feeds.push(stack.use(await openFeed(keys, files)));
  for (const [name, [input, message]] of Object.entries(FAULTS)) {
    await test.step(name, async () => {
      const verdict = await checkXml({ bytes: Buffer.from(input) }).catch((error) => error.message);
      assert.match(verdict, message);
      for (const feed of feeds) await assert.rejects(feed.parts(input), { name: "Rejection", message: verdict });
      await assert.rejects(feeds[0].parts({ bytes: Buffer.from(input) }), { name: "Rejection", message: verdict });
    });
  }
});
