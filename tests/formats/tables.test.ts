/** Seeded properties of every kind of table, and what they rely on in their libraries. */
import assert from "node:assert/strict";
import Big from "big.js";
import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import Papa from "papaparse";
import { Decimal } from "../../lib/formats/decimal.ts";
import { CsvRows } from "../../lib/formats/tables/csv-rows.ts";
import { read } from "../support/orders.ts";
import { workbook } from "../support/workbook.ts";

const NAMES = ["type", "id", "date", "sku", "name", "qty", "price"];
const WIDTH = 12;
const LAYOUT = {
  supplier: "S",
  decimalMark: ".",
  trailer: { when: (row) => row.text("type") === "T", count: "id", sum: { of: "qty", equals: "qty" } },
  fields: {
    orderId: "id",
    orderDate: "date",
    currency: { value: "EUR" },
    sku: "sku",
    description: "name",
    quantity: "qty",
    unitPrice: "price",
  },
};

const padded = (cell) => String(cell) + " ".repeat(WIDTH - [...String(cell)].length);
const KINDS = {
  csv: { runs: 100, write: (rows) => new TextEncoder().encode(stringify([NAMES, ...rows])) },
  xlsx: { runs: 15, write: (rows) => workbook([{ rows: [NAMES, ...rows] }]) },
  fixed: {
    runs: 100,
    columns: Object.fromEntries(NAMES.map((name, at) => [name, [at * WIDTH + 1, (at + 1) * WIDTH]])),
    write: (rows) => new TextEncoder().encode(rows.map((row) => `${row.map(padded).join("")}\r\n`).join("")),
  },
};

const text = fc.string({ unit: fc.constantFrom(...'a0 ,;"<&é😀'), maxLength: 8 }).map((text) => `x${text}x`);
const lines = fc.array(fc.tuple(text, text, fc.integer({ min: 1, max: 9999 }), fc.nat(99_999)), { minLength: 1 });

for (const [format, { runs, columns, write }] of Object.entries(KINDS)) {
  Deno.test(`${format}: what is written is read back, and a file cut anywhere gives all of it or nothing`, async () => {
    const mapper = { ...LAYOUT, format, columns };
    const property = fc.property(lines, fc.array(fc.nat(), { minLength: 3, maxLength: 3 }), async (lines, cuts) => {
      const rows = lines.map((
        [sku, name, quantity, cents],
      ) => ["D", "A", "2027-01-05", sku, name, quantity, cents / 100]);
      const units = lines.reduce((sum, [, , quantity]) => sum + quantity, 0);
      const file = await write([...rows, ["T", rows.length, "", "", "", units, ""]]);
      const whole = await read(mapper, file);
      assert.deepEqual(
        whole.orders[0].lines.map((
          { sku, description, quantity, unitPrice },
        ) => [sku, description, quantity, unitPrice]),
        lines.map(([sku, name, quantity, cents]) => [sku, name, String(quantity), (cents / 100).toFixed(2)]),
      );
      for (const cut of [...cuts.map((cut) => cut % file.length), file.length - 1 - cuts[0] % 30]) {
        const outcome = await read(mapper, file.subarray(0, cut)).catch((error) => error);
        if (outcome instanceof Error) assert.equal(outcome.name, "Rejection", outcome.stack);
        else assert.deepEqual(outcome, whole);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: runs });
  });
}

Deno.test("CSV reads the same wherever its text is divided", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a ,"\n'), maxLength: 5 });
  const table = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 });
  const property = fc.property(table, fc.constantFrom(",", " , "), (rows, delimiter) => {
    const text = stringify(rows, { quoted: true, quoted_empty: true, delimiter });
    for (let at = 0; at <= text.length; at++) {
      const cutter = new CsvRows(",");
      const results = [cutter.take(text.slice(0, at)), cutter.take(text.slice(at)), cutter.take("", true)];
      assert.deepEqual(
        results.flatMap(({ rows, error }) => error ?? rows.map(({ cells }) => cells)),
        rows.map((row) => row.map((cell) => cell.trim())),
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

Deno.test("papaparse's core parser leaves an unfinished row, and gives the row of each fault", () => {
  const parse = (text, isPartial) =>
    new Papa.Parser({ delimiter: ",", newline: "\n", fastMode: false }).parse(text, 0, isPartial);
  const { data, errors, meta } = parse('a,12" b\nc,"d\ne', true);
  assert.deepEqual([data, errors, meta.cursor], [[["a", '12" b']], [], 8]);
  const faults = (text) => parse(text, false).errors.map(({ code, row }) => [code, row]);
  assert.deepEqual(faults('a\n"b'), [["MissingQuotes", 1]]);
  assert.deepEqual(faults('a\nb\n"c" d"\n'), [["InvalidQuotes", 2]]);
});

Deno.test("decimals agree with big.js", async () => {
  const number = fc.tuple(
    fc.bigInt(-(10n ** 20n), 10n ** 20n),
    fc.nat(19),
    fc.integer({ min: -8, max: 3 }),
    fc.boolean(),
  )
    .map(([digits, shift, exponent, isPlain]) => {
      const text = `${digits / 10n ** BigInt(shift)}e${exponent}`;
      return isPlain ? new Big(text).toFixed() : text;
    });
  const property = fc.property(number, number, fc.nat(4), (one, other, places) => {
    const [ours, theirs] = [Decimal.of(one), new Big(one)];
    for (const operation of ["plus", "minus", "times", ...new Big(other).eq(0) ? [] : ["div"]]) {
      assert.equal(ours[operation](other).toFixed(), theirs[operation](other).toFixed());
    }
    for (const test of ["eq", "lt", "gt"]) assert.equal(ours[test](other), theirs[test](other));
    assert.equal(ours.round(places).toFixed(places), theirs.round(places).toFixed(places));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
