import { counted } from "../text.ts";
import type { Content } from "../formats/content.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import type { LoadedMapper } from "./mapper.ts";
import type { Order, OrderPiece } from "./order.ts";

export interface ReadOptions {
  encoding?: string;
  skip_bad_rows: boolean;
}

export type Reading = Omit<Delivery, "file">;

// Loaded on first use, so that a poll which finds nothing starts no parser.
let csv: Promise<typeof import("./csv-orders.ts")> | undefined;
let xml: Promise<typeof import("./xml-orders.ts")> | undefined;

/**
 * Streams a file's orders to `take`. A `Rejection` can come at any point up to the end, so nothing that was taken may
 * be kept before this returns.
 */
export async function readOrders(
  content: Content,
  mapper: LoadedMapper,
  options: ReadOptions,
  take: (pieces: OrderPiece[]) => void | Promise<void>,
): Promise<Reading> {
  await using batches = mapper.format === "csv"
    ? (await (csv ??= import("./csv-orders.ts"))).csvOrders(content, mapper, options)
    : (await (xml ??= import("./xml-orders.ts"))).xmlOrders(content, mapper, options);
  let next = await batches.next();
  for (; !next.done; next = await batches.next()) await take(next.value);
  const builder = next.value;
  const summary = `${counted(builder.orderCount, "order")}, ${counted(builder.lineCount, "line")}`;
  if (builder.skippedRows === 0) return { summary };
  const leftOut = `${counted(builder.skippedRows, "bad row")} left out`;
  return { summary: `${summary}, ${leftOut}`, report: [`${leftOut}:`, ...builder.skipped.describe()].join("\n") };
}

/** A file's orders, whole and in memory. */
export async function readWholeOrders(
  content: Content,
  mapper: LoadedMapper,
  options: ReadOptions,
): Promise<{ orders: Order[]; report?: string }> {
  const orders = new Map<string, Order>();
  const { report } = await readOrders(content, mapper, options, (pieces) => {
    for (const { earlierLines: _, fileLine: __, ...piece } of pieces) {
      const order = orders.getOrInsert(piece.orderId, { ...piece, lines: [] });
      order.orderTotal = piece.orderTotal;
      for (const line of piece.lines) order.lines.push(line);
    }
  });
  return { orders: [...orders.values()], report };
}
