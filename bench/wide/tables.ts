/** The same orders in each table format. Their times compare with that of "CSV orders". */
import assert from "node:assert/strict";
import { stringify } from "csv-stringify/sync";
import greenfield from "../../mappers/greenfield.ts";
import { workbook } from "../../tests/support/workbook.ts";
import { makeOrders, money, type Order, orderId } from "../order-files.ts";
import type { Probe } from "./growth.ts";

const LINES_PER_ORDER = 40;
const HEADINGS = ["order_id", "order_date", "sku", "description", "qty", "unit_price"];
const WIDTHS = [10, 10, 10, 40, 8, 10];
/** 1970-01-01, as a workbook counts its days. */
const FIRST_UNIX_DAY = 25_569;

type Row = [id: string, date: string, sku: string, description: string, quantity: number, price: string];

export const TABLE_PROBES: Record<string, Probe> = {
  "quoted-csv-orders": inFormat("Quoted CSV orders, with decimal commas", {}, (rows) => {
    const written = rows.map((
      [id, date, sku, description, ...numbers],
    ) => [
      id,
      date.split("-").reverse().join("."),
      sku,
      description,
      ...numbers.map((number) => `${number}`.replace(".", ",")),
    ]);
    return stringify([HEADINGS, ...written], { quoted: true, delimiter: ";", record_delimiter: "\r\n" });
  }),
  "fixed-orders": inFormat("Fixed-width orders", { format: "fixed", columns: positions() }, (rows) => {
    const padded = (cell: string | number, at: number): string => `${cell}`[at < 4 ? "padEnd" : "padStart"](WIDTHS[at]);
    return rows.map((row) => `${row.map(padded).join("")}\n`).join("");
  }),
  "xlsx-orders": inFormat("Orders in a workbook", {}, (rows) => {
    const cells = rows.map((
      [id, date, sku, description, quantity, price],
    ) => [
      id,
      { value: FIRST_UNIX_DAY + Date.parse(date) / 86_400_000, format: 14 },
      sku,
      description,
      quantity,
      Number(price),
    ]);
    return workbook([{ rows: [HEADINGS, ...cells] }]);
  }),
};

function inFormat(title: string, keys: object, write: (rows: Row[]) => string | Promise<Uint8Array>): Probe {
  return {
    size: 100_000,
    unit: "lines",
    async measure(site, size) {
      const orders = [...makeOrders({ lines: size, maxLines: LINES_PER_ORDER })];
      const file = await write(orders.flatMap(rowsOf));
      await Deno.writeFile(`${site.drop}/in/orders`, typeof file === "string" ? new TextEncoder().encode(file) : file);
      site.write("mapper.ts", `export default ${JSON.stringify({ ...greenfield, ...keys })}`);
      site.addFeed("intake", { pattern: "orders", mapper: "mapper.ts" });
      const run = await site.measure(site.filehub("intake"));
      const cents = orders.flatMap(({ lines }) => lines).reduce(
        (sum, line) => sum + Math.round(line.quantity * line.cents),
        0,
      );
      assert.equal(await site.query("select count(*), sum(line_total) from order_lines"), `${size}|${money(cents)}`);
      return { [title]: run };
    },
  };
}

function rowsOf(order: Order): Row[] {
  return order.lines.map((
    { sku, description, quantity, cents },
  ) => [orderId(order), order.date, sku, description, quantity, money(cents)]);
}

function positions(): Record<string, number[]> {
  let end = 0;
  return Object.fromEntries(HEADINGS.map((name, at) => [name, [end + 1, end += WIDTHS[at]]]));
}
