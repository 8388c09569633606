/** Seeded orders, as suppliers' files and as the rows that they should become. */
import { stringify } from "csv-stringify/sync";
import { type Random, seeded } from "./random.ts";

const PRODUCTS = [
  "Gala Apples",
  "Crème fraîche",
  "Tomatoes, vine",
  'Pizza base 12"',
  "Whole Milk",
  "Salt & Pepper Mix",
];
const PACKS = ["1kg", "500g", "case of 12", "2L", "tray"];
const CSV_HEADINGS = "order_id,order_date,sku,description,qty,unit_price\n";

export interface Order {
  number: number;
  date: string;
  lines: { sku: string; description: string; quantity: number; cents: number }[];
}

export const money = (cents: number): string => (cents / 100).toFixed(2);
export const orderId = ({ number }: Order): string => `GF-${100_000 + number}`;

/** Orders of 1 to `maxLines` lines, until there are `orders` of them or they have `lines` lines in all. */
export function* makeOrders({ maxLines = 1, orders = Infinity, lines = Infinity }): Generator<Order> {
  const random = seeded(7);
  for (let number = 1; number <= orders && lines > 0; number++) {
    const length = Math.min(lines, 1 + random(maxLines));
    lines -= length;
    yield { number, date: `2026-06-${10 + random(20)}`, lines: Array.from({ length }, () => makeLine(random)) };
  }
}

function makeLine(random: Random): Order["lines"][number] {
  const item = random(9000);
  return {
    sku: `SKU-${1000 + item}`,
    description: `${PRODUCTS[item % PRODUCTS.length]} ${PACKS[item % PACKS.length]}`,
    // One line in ten is sold by weight, so its total needs rounding.
    quantity: random(10) ? 1 + random(200) : (1 + random(400)) / 4,
    cents: 20 + random(9000),
  };
}

export function ordersCsv(orders: Iterable<Order>): string {
  const rows = (order: Order): unknown[][] =>
    order.lines.map((
      line,
    ) => [orderId(order), order.date, line.sku, line.description, line.quantity, money(line.cents)]);
  return CSV_HEADINGS + stringify([...orders].flatMap(rows));
}

/** Writes a CSV file and a marker for each of `count` small orders. */
export function writeSmallOrders(folder: string, count: number, { markers = true } = {}): void {
  for (const order of makeOrders({ orders: count, maxLines: 10 })) {
    Deno.writeTextFileSync(`${folder}/GF_${order.number}.csv`, ordersCsv([order]));
    if (markers) Deno.writeTextFileSync(`${folder}/GF_${order.number}.ok`, "");
  }
}

/** In the layout of mappers/harbor.ts, inside an element `orders`. */
export function ordersXml(orders: Order[]): string {
  const item = ({ sku, description, quantity, cents }: Order["lines"][number]): string => {
    const name = description.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
    return `    <item code="${sku}" name="${name}" units="${quantity}" price="${money(cents)}"/>\n`;
  };
  const elements = orders.map((order) => {
    const head = `<purchaseOrder id="${orderId(order)}" date="${order.date}" currency="USD">`;
    return `${head}\n  <items>\n${order.lines.map(item).join("")}  </items>\n</purchaseOrder>\n`;
  });
  return `<orders>\n${elements.join("")}</orders>\n`;
}

/** The finished rows of `orders` and `order_lines`, as CSV. */
export function tableRows(orders: Order[]): { orders: string; lines: string } {
  const lineCents = ({ quantity, cents }: Order["lines"][number]): number => Math.round(quantity * cents);
  const total = ({ lines }: Order): string => money(lines.reduce((sum, line) => sum + lineCents(line), 0));
  const lineRows = ({ number, lines }: Order): unknown[][] =>
    lines.map((line, index) => {
      return [number, index + 1, line.sku, line.description, line.quantity, money(line.cents), money(lineCents(line))];
    });
  return {
    orders: stringify(
      orders.map((order) => [order.number, orderId(order), "GREENFIELD", order.date, total(order), "USD"]),
    ),
    lines: stringify(orders.flatMap(lineRows)),
  };
}
