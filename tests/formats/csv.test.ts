import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CsvFile } from "../../lib/formats/csv.ts";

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
      await using file = await CsvFile.open({ bytes: new TextEncoder().encode(text) }, { required: ["a", "c"] });
      const read = (await Array.fromAsync(file.batches())).flat().slice(1);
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
        await using file = await CsvFile.open({ bytes: Uint8Array.from([97, 44, 98, 10, ...body]) }, {
          required: ["a"],
        });
        for (const { cells } of (await Array.fromAsync(file.batches())).flat()) {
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
