/** Orders as CSV that a spreadsheet opens rightly, and in which partners' text is never a formula. */
import { type Options, stringify } from "csv-stringify/sync";

const AMOUNTS = new Set(["total", "previous_total", "adjustment"]);

const CSV: Options = {
  record_delimiter: "windows",
  quoted_match: /[;\t\r\n]/,
  escape_formulas: true,
  // A negative amount must stay a number. Options for a single field are slow, so no other field gets any.
  cast: {
    string: (value, { column }) =>
      value[0] === "-" && AMOUNTS.has(column as string) ? { value, escape_formulas: false } : value,
  },
};

/** The byte-order mark tells Excel that it is UTF-8. */
export async function* csvOf(columns: string[], batches: AsyncIterable<object[]>): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  yield encoder.encode(`\uFEFF${columns.join()}\r\n`);
  for await (const rows of batches) yield encoder.encode(stringify(rows, { ...CSV, columns }));
}
