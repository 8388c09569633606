import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { type Options, stringify } from "csv-stringify/sync";
import type { Sql } from "../database/database.ts";
import type { Contents } from "./ledger.ts";
import { reportedOrders } from "./report.ts";

const ROWS_PER_FETCH = 5000;
/** Many servers refuse a mail of over 10 MB, and an attachment grows by a third on its way. */
const MAX_PLAIN_BYTES = 7_000_000;

const COLUMNS = ["order_id", "supplier", "order_date", "total", "currency", "late_arrival"];

const CSV: Options = {
  columns: COLUMNS,
  record_delimiter: "windows",
  quoted_match: /[;\t\r\n]/,
  escape_formulas: true,
  // A negative total must stay a number. Options for a single field are slow, so no other field gets any.
  cast: {
    string: (value, { column }) => column === "total" && value[0] === "-" ? { value, escape_formulas: false } : value,
  },
};

export interface Attachment {
  filename: string;
  contentType: string;
  content: Buffer;
}

/** All the summary's orders, as CSV. The byte-order mark tells Excel that it is UTF-8. */
export async function attachmentOf(sql: Sql, contents: Contents): Promise<Attachment> {
  const chunks = [Buffer.from(`\uFEFF${COLUMNS.join()}\r\n`)];
  const orders = sql`
    select order_id, supplier_code as supplier, order_date::text, order_total as total, currency,
      case when order_date = ${contents.day}::text::date then 'no' else 'yes' end as late_arrival
    from ${reportedOrders(sql, contents)} order by orders.order_date desc, supplier_code, order_id`;
  for await (const rows of orders.cursor(ROWS_PER_FETCH)) chunks.push(Buffer.from(stringify(rows, CSV)));
  const [filename, content] = [`orders-${contents.day}.csv`, Buffer.concat(chunks)];
  return content.length > MAX_PLAIN_BYTES
    ? { filename: `${filename}.gz`, contentType: "application/gzip", content: gzipSync(content) }
    : { filename, contentType: "text/csv; charset=utf-8", content };
}
