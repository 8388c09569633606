import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { JsonParts } from "../../lib/transform/json/json-parts.ts";
import { Hub } from "../support/hub.ts";
import { elementsAt, folders } from "./support.ts";

function partsOf(records, rules = {}) {
  const parts = [];
  const json = new JsonParts({ max_bytes: 1e6, ...rules }, (pieces) => parts.push(Buffer.concat(pieces).toString()));
  for (const record of records) json.add(Buffer.from(record));
  json.end();
  return parts;
}

Deno.test("a record's XML has one JSON form", () => {
  const pairs = [
    ["<p><code>007</code></p>", '{"code":"007"}'],
    ['<g:p xmlns:g="urn:g" id="1">\n <g:a><b>true</b></g:a>\n</g:p>', '{"id":"1","a":{"b":"true"}}'],
    ['<p><a/><b> </b><c xsi:nil="true"/><d json="object"/></p>', '{"a":null,"b":null,"c":null,"d":{}}'],
    [
      '<p><a k="v">x</a><b k="v"/><c json="object">y</c></p>',
      '{"a":{"k":"v","value":"x"},"b":{"k":"v"},"c":{"value":"y"}}',
    ],
    [
      '<p><a json="number">\n+007.50 </a><b json="number">-.5</b><c json="number"/></p>',
      '{"a":7.50,"b":-0.5,"c":null}',
    ],
    ['<p json="number">12345678901234567890.10</p>', "12345678901234567890.10"],
    ['<p><a json="boolean">1</a><b json="boolean" k="v">false</b></p>', '{"a":true,"b":{"k":"v","value":false}}'],
    ['<p><a json="list"/><b json="list"> <i>1</i> </b></p>', '{"a":[],"b":["1"]}'],
    ['<p n="2" json="list"><i k="1"/><i k="2"/></p>', '{"n":"2","value":[{"k":"1"},{"k":"2"}]}'],
    ["<p><ab>1</ab><a>2</a><__proto__>3</__proto__></p>", '{"ab":"1","a":"2","__proto__":"3"}'],
  ];
  for (const [xml, json] of pairs) assert.deepEqual(partsOf([xml, xml]), [`[\n${json},\n${json}\n]\n`]);
});

Deno.test("text and attributes come out as an XML parser reads them", () => {
  const common = [
    "a",
    "é",
    "😀",
    " ",
    "\t",
    "\r\n",
    "\r",
    "\n",
    "\\",
    "'",
    ">",
    "&amp;",
    "&quot;",
    "&#10;",
    "&#x1F600;",
  ];
  const markup = ['"', "<!-- <a> -->", "<?pi <a> ?>", '<![CDATA[<a>\r\n"&amp;]]>'];
  const run = (pieces) => fc.array(fc.constantFrom(...pieces)).map((list) => list.join(""));
  fc.assert(fc.property(run(common), run([...common, ...markup]), (value, text) => {
    const xml = `<p k = "${value}" >${text}x</p >`;
    const [{ attributes, children }] = elementsAt(xml, "/p");
    assert.deepEqual(JSON.parse(partsOf([xml])[0]), [{ k: attributes.k, value: children[0] }]);
  }));
});

Deno.test("a field's shape never follows from what one record happens to hold", () => {
  const cases = [
    [["<p><tag>a</tag></p>", "<p><tag>a</tag><tag>b</tag></p>"], /Record 2 .*\/p\/tag occurs twice.*json="list"/],
    [['<p id="1"><id>2</id></p>'], /\/p\/id occurs twice/],
    [["<p><a>1</a></p>", '<p><a k="v">1</a></p>'], /\/p\/a is an object, but was text/],
    [["<p>Very <b>good</b></p>"], /mixes text and elements/],
    [["<p><b>good</b> enough</p>"], /mixes text and elements/],
    [['<p json="integer">1</p>'], /the types are number/],
    [['<p json="number">1,5</p>'], /Rejection: .*"1,5", which is not a number/],
    [['<p json="boolean">Y</p>'], /Rejection: .*not a boolean/],
  ];
  for (const [records, message] of cases) assert.throws(() => partsOf(records), message);
  for (const cut of ["<p", "<p a", '<p a="', "<p>", "<p>&", "<p><!--", "<p></p"]) assert.throws(() => partsOf([cut]));
});

Deno.test("JSON parts keep their limits, and can be wrapped", () => {
  const records = [1, 2, 3, 4, 5].map((number) => `<p>é${number}</p>`);
  const rules = { json: { wrap: "leads" } };
  const parts = partsOf(records, { ...rules, max_records: 2 });
  assert.deepEqual(parts.map((part) => JSON.parse(part).leads), [["é1", "é2"], ["é3", "é4"], ["é5"]]);
  const max_bytes = Buffer.byteLength(parts[0]);
  assert.deepEqual(partsOf(records, { ...rules, max_bytes }), parts);
  assert.equal(partsOf(records, { ...rules, max_bytes: max_bytes - 1 }).length, 5);
  assert.throws(() => partsOf(records, { max_bytes: 9 }), /Rejection: Record 1 takes 10 bytes/);
  assert.deepEqual(partsOf([]).map((part) => JSON.parse(part)), [[]]);
});

Deno.test("repeated elements that are no records are reported, unless they are a header", async () => {
  const feed = { ...folders, split: "/shop/item", deliver: { folder: "out", format: "json" } };
  using hub = new Hub({ transform: { plain: feed, listed: { ...feed, header: ["refund"] } } });
  const xml = "<shop><title/><refund>1</refund><item>1</item><refund>2</refund></shop>";
  assert.match((await hub.preview("plain", xml)).report, /elements at \/shop\/refund .* left out/);
  assert.equal((await hub.preview("listed", xml)).report, undefined);
});
