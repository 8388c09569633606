import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Rejection } from "../../lib/errors.ts";
import { Splitter } from "../../lib/transform/split/splitter.ts";
import { elementsAt, elementsIn, partsOf, xsl } from "./support.ts";
import { RangeReader } from "../../lib/transform/ranges.ts";
import { piecesOf } from "../../lib/transform/split/layout.ts";

function split(xml, rules, readSize = Infinity) {
  const splitter = new Splitter({ max_bytes: 1e6, ...rules });
  const bytes = Buffer.from(xml);
  for (let at = 0; at < bytes.length; at += readSize) splitter.push(bytes.subarray(at, at + readSize));
  const layout = splitter.end();
  if (layout.repeated) return split(xml, { ...rules, repeated: layout.repeated }, readSize);
  if (layout.oversize) throw new Rejection(layout.oversize);
  return layout.starts.map((_, index) => new RangeReader().read({ bytes }, piecesOf(layout, index)).toString());
}

const bare = (parts) => parts.map((part) => part.replace(/^<\?xml.*\n/, "").trim());

const PATHS = ["/root/group/item", "/root/loose"];
const noise = fc.constantFrom(
  ...["", " ", "\n  ", "é€😀", "a > b", "&lt;item>", "]]", "<!-- </item><item> -->", "<!--->-->", "<?pi <item> ?>"],
  ...["<![CDATA[</item></group>]]>", "<![CDATA[]]]]>"],
);
const attributes = fc.constantFrom("", " ", ' a=">"', ` a='/>' b="'["`, '\n p:a="é"');
const list = (child, maxLength) => fc.array(child, { maxLength }).map((children) => children.join(""));
const element = (name, content) =>
  fc.tuple(name, attributes, content, fc.boolean()).map(([name, attributes, content, short]) =>
    short && !content
      ? `<${name}${attributes} n="#"/>`
      : `<${name}${attributes} n="#">${content}</${name}${short ? " " : ""}>`
  );
const named = (...names) => fc.constantFrom(...names);
const inner = list(fc.oneof(noise, element(named("item", "group", "items"), noise)), 3);
const item = element(named("item", "p:item"), inner);
const other = element(named("other"), inner);
const group = fc.tuple(item, list(fc.oneof(noise, item, item, other), 8))
  .map(([first, rest]) => `<group n="#"><title n="#"/>${first}${rest}</group>`);
const document = fc.tuple(group, list(fc.oneof(noise, group, other, element(named("loose", "group"), noise)), 6))
  .map(([first, rest]) =>
    `<?xml version="1.0"?><!-- <root> --><root xmlns="urn:a" xmlns:p="urn:p"><head/>${first}${rest}</root>\n`
  )
  .map((xml) => xml.replace(/#/g, (_, offset) => offset));

Deno.test("nothing is lost or repeated, at any read size", async () => {
  const limits = fc.record({
    max_bytes: fc.integer({ min: 700, max: 1500 }),
    max_records: fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined }),
  });
  const property = fc.property(document, limits, fc.integer({ min: 1, max: 200 }), (xml, limits, readSize) => {
    const parts = split(xml, { split: PATHS, ...limits }, readSize);
    assert.deepEqual(parts, split(xml, { split: PATHS, ...limits }));
    const once = [...PATHS, "/root/other", "/root/group/other"];
    assert.deepEqual(elementsIn(parts, ...once), elementsAt(xml, ...once));
    for (const mark of ["é€😀", "<?pi", "<![CDATA[", "<!--->"]) {
      assert.equal(parts.join("").split(mark).length, xml.split(mark).length);
    }

    const titleOf = (group) => group.children[0]?.attributes?.n;
    const titles = new Map(elementsAt(xml, "/root/group").map((group) => [group.attributes.n, titleOf(group)]));
    for (const part of parts) {
      assert.ok(Buffer.byteLength(part) <= limits.max_bytes);
      assert.ok(elementsAt(part, ...PATHS).length <= (limits.max_records ?? Infinity));
      assert.equal(elementsAt(part, "/root/head").length, 1);
      for (const group of elementsAt(part, "/root/group")) assert.equal(titleOf(group), titles.get(group.attributes.n));
    }
  });
  await fc.assert(property, { seed: 20260623, numRuns: 1000 });
});

Deno.test("each part reopens its own ancestors and headers, and the trailer appears once", () => {
  const xml = '<a x="1"><h/><g n="1"><t/><r>1</r><r>2</r></g><g n="2"><r>3</r></g><end/></a>';
  assert.deepEqual(bare(split(xml, { split: ["/a/g/r"], max_records: 1 })), [
    '<a x="1"><h/><g n="1"><t/><r>1</r></g></a>',
    '<a x="1"><h/><g n="1"><t/><r>2</r></g></a>',
    '<a x="1"><h/><g n="2"><r>3</r></g><end/></a>',
  ]);
});

Deno.test("white space before the end tag makes no part of its own", () => {
  assert.deepEqual(bare(split("<a><g><r/>     </g>  </a>", { split: ["/a/g/r"], max_bytes: 58 })), [
    "<a><g><r/></g></a>",
  ]);
});

Deno.test("a record or a header larger than a part is rejected", () => {
  const long = "x".repeat(500);
  for (const readSize of [7, Infinity]) {
    const rules = { split: ["/a/r"], max_bytes: 200 };
    assert.throws(() => split(`<a><r/><r>${long}</r></a>`, rules, readSize), {
      name: "Rejection",
      message: /^Record 2.*max_bytes/,
    });
    assert.throws(() => split(`<a><h>${long}</h><r/></a>`, rules, readSize), {
      name: "Rejection",
      message: /^The header of \/a/,
    });
  }
});

Deno.test("an element that repeats goes once, unless `header` lists it", async () => {
  const parts = async (xml, keys) => bare((await partsOf(xml, { split: "/a/r", max_records: 1, ...keys })).parts);
  assert.deepEqual(await parts('<a><x n="1"/><t/><r/><x n="2"/><r/></a>'), [
    '<a><x n="1"/><t/><r/><x n="2"/></a>',
    "<a><t/><r/></a>",
  ]);
  assert.deepEqual(await parts("<a><x/><x/><r/><r/></a>", { header: "x" }), Array(2).fill("<a><x/><x/><r/></a>"));
  const links = '<a xmlns:p="urn:p"><link/><p:link/><r/></a>';
  assert.deepEqual(await parts(links.replace("<r/>", "<r/><r/>")), [links, links]);

  const many = split(`<a><h/>${"<x/>".repeat(100)}<t/><r/><r/></a>`, {
    split: ["/a/r"],
    max_bytes: 150,
    max_records: 1,
  });
  assert.equal(elementsIn(many, "/a/x").length, 100);
  assert.ok(many.every((part) => part.length <= 150 && elementsAt(part, "/a/h").length === 1));
  assert.ok(many.every((part) => elementsAt(part, "/a/t").length === elementsAt(part, "/a/r").length));
});

Deno.test("a document with no record is rejected, naming what was found, unless it is an empty export", async () => {
  const keys = { split: "/a/g/r", max_bytes: 200 };
  assert.deepEqual(bare((await partsOf("<a><h/><g> </g></a>", keys)).parts), ["<a><h/><g> </g></a>"]);
  const counted = "<a><h/><g><count>0</count></g></a>";
  assert.deepEqual(bare((await partsOf(counted, { ...keys, allow_empty: true })).parts), [counted]);
  for (
    const [xml, message] of [
      ['<error code="401"/>', /the root element is "error".*401/],
      ["<a><list/></a>", /\/a holds 1 "list" element/],
      [`<a><g>${"<row/>".repeat(500)}</g></a>`, /\/a\/g holds 500 "row" elements/],
      ["<a><g><rs><r/></rs></g></a>", /such elements at \/a\/g\/rs\/r$/],
      [
        '<s:a xmlns:s="urn:s"><s:g><s:Fault><c>s:Server</c><t>Session expired</t></s:Fault></s:g></s:a>',
        /Session expired/,
      ],
    ]
  ) await assert.rejects(partsOf({ bytes: Buffer.from(xml) }, keys), { name: "Rejection", message });
});

Deno.test("both the input and the result of a transform must have records", async () => {
  const main = (select) => xsl(`<xsl:template match="/"><b><xsl:copy-of select="${select}"/></b></xsl:template>`);
  const keys = { records: "/a/r", split: "/b/r" };
  const error = "<a><error>Token expired</error></a>";
  for (const more of [{}, { processor: ["true", "{in}"] }]) {
    await assert.rejects(partsOf(error, { ...keys, ...more }, { "main.xsl": main("a/r") }), {
      name: "Rejection",
      message: /^The file has no record at \/a\/r.*Token expired/,
    });
  }
  await assert.rejects(partsOf("<a><r/></a>", keys, { "main.xsl": main("a") }), {
    name: "Rejection",
    message: /^The result of the transform has no record at \/b\/r.*\/b\/a\/r/,
  });
  assert.equal((await partsOf("<a/>", keys, { "main.xsl": main("a/r") })).parts.length, 1);
  assert.match((await partsOf("<a><r/></a>", keys, { "main.xsl": main("a/x") })).report, /made none of them/);
});
