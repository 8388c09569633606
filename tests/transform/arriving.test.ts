/** Parts are made while a file is still arriving, and must come out as if it had been there whole. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { elementsIn, openFeed, partsOf, xsl } from "./support.ts";

const RECORDS = 60;
const record = (_, index) => `\n<r id="${index}" pad="${"x".repeat(50_000)}"/>`;
const document = (end = "") => `<a><h>1</h>${Array.from({ length: RECORDS }, record).join("")}${end}\n</a>\n`;
const each = (content, after = "") => ({
  "main.xsl": xsl(`<xsl:template match="/a"><a><xsl:for-each select="r"><r id="{@id}">${content}</r></xsl:for-each>
    ${after}</a></xsl:template>`),
});
const value = (xpath) => `<xsl:value-of select="${xpath}"/>`;
const keys = { split: "/a/r", max_records: 25 };

/** The file's end comes only once some work has been done on its start. Gives the parts, and how often work began. */
async function whileArriving(feed, xml, failure) {
  const bytes = Buffer.from(xml);
  const sizes = [bytes.length - 200_000, bytes.length];
  const path = feed.hub.write("tmp/arriving", bytes.subarray(0, sizes[0]));
  const working = Promise.withResolvers();
  const ended = working.promise.then(() => Deno.writeFileSync(path, bytes.subarray(sizes[0]), { append: true }));
  async function beyond(size) {
    if (size < sizes[0]) return sizes[0];
    await ended;
    if (size < sizes[1]) return sizes[1];
    if (failure) throw failure;
  }
  let starts = 0;
  const result = await feed.parts({ path, growth: { beyond } }, { begin: () => starts++, advance: working.resolve });
  return { ...result, starts };
}

Deno.test("a file is split while it arrives, and a fault at its end gives no parts", async () => {
  for (const files of [{}, each("")]) {
    using feed = await openFeed({ ...keys, records: "/a/r" }, files);
    const { parts, starts } = await whileArriving(feed, document());
    assert.deepEqual([parts, starts], [(await feed.parts(document())).parts, 1]);
    assert.equal(elementsIn(parts, "/a/r").length, RECORDS);
    await assert.rejects(whileArriving(feed, document("&")), { name: "Rejection", message: /^line 61/ });
    await assert.rejects(whileArriving(feed, document(), new Error("It changed")), { message: "It changed" });
  }
});

Deno.test("batches that ran before the trailer came are kept only if no record reads it", async () => {
  const input = document("<end>9</end>");
  const late = `<xsl:if test="@id = 30">${value("../end")}</xsl:if>`;
  for (const [files, expected] of [[each(value("../h"), `<n>${value("end")}</n>`), 1], [each(late), 2]]) {
    using feed = await openFeed({ ...keys, records: "/a/r" }, files);
    const { parts, mode, starts } = await whileArriving(feed, input);
    assert.deepEqual([mode, starts], ["batches", expected]);
    assert.deepEqual(parts, (await partsOf(input, keys, files)).parts);
    assert.match(parts.join(), />9</);
  }
});
