import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Rejection } from "../../lib/errors.ts";
import { Splitter } from "../../lib/transform/split/splitter.ts";
import { elementsAt, elementsIn } from "./support.ts";

function split(xml, rules, readSize = Infinity) {
  const parts = [];
  const splitter = new Splitter({ max_bytes: 1e6, ...rules }, (pieces) => parts.push(Buffer.concat(pieces).toString()));
  const bytes = Buffer.from(xml);
  for (let at = 0; at < bytes.length; at += readSize) splitter.push(bytes.subarray(at, at + readSize));
  splitter.end();
  return parts;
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

Deno.test("with no record, an empty export is one part and anything else fails, naming what was found", () => {
  const rules = { split: ["/a/g/r"], max_bytes: 200 };
  assert.deepEqual(bare(split("<a><h/><g><count>0</count></g></a>", rules)), ["<a><h/><g><count>0</count></g></a>"]);
  for (
    const [xml, found] of [
      ["<error/>", /the root element is "error"/],
      ["<a><list/></a>", /\/a holds 1 "list" element/],
      [`<a><g>${"<row/>".repeat(500)}</g></a>`, /\/a\/g holds 500 "row" elements/],
    ]
  ) {
    assert.throws(() => split(xml, rules, 50), (error) => !(error instanceof Rejection) && found.test(error.message));
  }
});
