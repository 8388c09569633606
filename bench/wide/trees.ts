/** The same orders in each tree format, beside CSV. XML is also tried as one order that holds all the lines. */
import assert from "node:assert/strict";
import { TREE_FILES } from "../../tests/support/tree-files.ts";
import { GREENFIELD } from "../cases/orders.ts";
import type { Measurement } from "../measure.ts";
import { makeOrders, money, orderId, ordersCsv } from "../order-files.ts";
import type { Site } from "../site.ts";
import type { Probe } from "./growth.ts";

const LINES_PER_ORDER = 40;

export const TREE_PROBES: Record<string, Probe> = {
  "csv-orders": {
    size: 100_000,
    unit: "lines",
    async measure(site, size) {
      const orders = makeOrders({ lines: size, maxLines: LINES_PER_ORDER });
      Deno.writeTextFileSync(`${site.drop}/in/GF_1.csv`, ordersCsv(orders));
      site.addFeed("intake", GREENFIELD);
      return { "CSV orders": await intake(site, size) };
    },
  },
  "xml-orders": inFormat("XML"),
  "json-orders": inFormat("JSON"),
  "jsonl-orders": inFormat("JSON Lines"),
  "x12-orders": inFormat("X12"),
  "edifact-orders": inFormat("EDIFACT"),
  // Ten times this is 200 MB.
  "xml-long-order": { ...inFormat("XML", "One XML order, with its currency last", true), size: 190_000 },
};

function inFormat(format: string, title = `${format} orders`, isOneOrder = false): Probe {
  const { mapper, builtIn, write } = TREE_FILES[format];
  return {
    size: 100_000,
    unit: "lines",
    async measure(site, size) {
      await Deno.writeTextFile(`${site.drop}/in/orders`, [...write(ordersOf(size, isOneOrder))].join(""));
      site.write(
        "mapper.ts",
        builtIn ? `export default { extends: "${builtIn}" }` : `export default ${JSON.stringify(mapper)}`,
      );
      site.addFeed("intake", { pattern: "orders", mapper: "mapper.ts" });
      return { [title]: await intake(site, size) };
    },
  };
}

function ordersOf(size: number, isOneOrder: boolean) {
  const orders = Array.from(makeOrders({ lines: size, maxLines: LINES_PER_ORDER }), (order) => ({
    orderId: orderId(order),
    orderDate: order.date,
    currency: "USD",
    lines: order.lines.map((line) => ({ ...line, quantity: String(line.quantity), unitPrice: money(line.cents) })),
  }));
  return isOneOrder ? [{ ...orders[0], lines: orders.flatMap(({ lines }) => lines) }] : orders;
}

async function intake(site: Site, lines: number): Promise<Measurement> {
  const run = await site.measure(site.filehub("intake"));
  assert.equal(await site.query("select count(*) from order_lines"), `${lines}`);
  return run;
}
