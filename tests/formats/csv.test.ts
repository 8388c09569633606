import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Fields } from "../../lib/formats/fields.ts";

async function rowsOf(bytes, ...columns) {
  const mapper = { format: "csv", file: "mapper.ts", fields: Object.fromEntries(columns.map((name) => [name, name])) };
  const rows = [];
  for await (const batch of new Fields(mapper, { name: "a.csv", content: { bytes } }).batches({ filled: columns })) {
    rows.push(...batch);
  }
  return rows;
}

Deno.test("any table, saved in any dialect, reads back with its line numbers", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab1 ,;|\t"\né😀'), maxLength: 8 }).map((text) => `x${text}x`);
  const dialect = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t", "|"),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    // Long titles move the rows across the boundary between two reads.
    title: fc.oneof(fc.constant(0), fc.integer({ min: 65_400, max: 65_530 })),
    last: fc.boolean(),
  });
  const property = fc.property(
    fc.array(fc.tuple(cell, cell, cell)),
    dialect,
    async (rows, { delimiter, lineEnd, title, last }) => {
      const filler = ["f".repeat(title + 1), "f", "f"];
      const quoted = (text) =>
        text.includes(delimiter) || text.includes("\n") ? `"${text.replaceAll('"', '""')}"` : text;
      const lines = [["A", "B", "C"], filler, ...rows].map((row) => row.map(quoted).join(delimiter));
      const text = (lines.join("\n") + (last ? "\n" : "")).replaceAll("\n", lineEnd);
      const read = (await rowsOf(new TextEncoder().encode(text), "a", "c")).slice(1);
      assert.deepEqual(read.map(({ cells }) => cells), rows);
      assert.deepEqual(
        read.map(({ line }) => line),
        rows.map((_, n) => lines.slice(0, n + 2).join("\n").split("\n").length + 1),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

Deno.test("any bytes are read or rejected, and never crash the reader", async () => {
  const property = fc.property(
    fc.array(fc.constantFrom(0, 9, 10, 13, 32, 34, 44, 59, 97, 0xc3, 0xa9)),
    async (body) => {
      try {
        for (const { cells } of await rowsOf(Uint8Array.from([97, 44, 98, 10, ...body]), "a")) {
          assert.doesNotMatch(
            cells.join(),
            /[\0\r]/,
          );
        }
      } catch (error) {
        assert.equal(error.name, "Rejection", error.stack);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
