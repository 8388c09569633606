import { counted } from "../text.ts";
import type { Document } from "../formats/content.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import { FieldReader } from "./field-reader.ts";
import { OrderBuilder } from "./order-builder.ts";
import type { LoadedMapper } from "./mapper.ts";
import type { Order, OrderPiece } from "./order.ts";

export interface ReadOptions {
  encoding?: string;
  skip_bad_rows: boolean;
}

export type Reading = Omit<Delivery, "file">;

/**
 * Streams a file's orders to `take`. A `Rejection` can come at any point up to the end, so nothing that was taken may
 * be kept before this returns.
 */
export async function readOrders(
  document: Document,
  mapper: LoadedMapper,
  options: ReadOptions,
  take: (pieces: OrderPiece[]) => void | Promise<void>,
): Promise<Reading> {
  const fields = new FieldReader(mapper, document);
  using builder = new OrderBuilder(fields, options.skip_bad_rows);
  const wanted = { records: mapper.order, lines: mapper.lines, encoding: options.encoding };
  for await (const records of fields.batches({ ...wanted, filled: ["sku", "quantity", "unitPrice"] })) {
    for (const record of records) builder.add(record);
    // A stretch of blank rows is passed on too, so that the store's transaction does not stand idle.
    await take(builder.takePieces());
  }
  builder.finish();
  const leftOut = builder.skippedRows > 0 ? [`${counted(builder.skippedRows, "bad row")} left out`] : [];
  const summary = [counted(builder.orderCount, "order"), counted(builder.lineCount, "line"), ...leftOut].join(", ");
  const report = [...leftOut.map((title) => `${title}:`), ...builder.skipped.describe(), ...fields.findings.notes];
  return report.length > 0 ? { summary, report: report.join("\n") } : { summary };
}

/** A file's orders, whole and in memory. */
export async function readWholeOrders(
  document: Document,
  mapper: LoadedMapper,
  options: ReadOptions,
): Promise<{ orders: Order[]; report?: string }> {
  const orders = new Map<string, Order>();
  const { report } = await readOrders(document, mapper, options, (pieces) => {
    for (const { earlierLines: _, fileLine: __, ...piece } of pieces) {
      const order = orders.getOrInsert(piece.orderId, { ...piece, lines: [] });
      order.orderTotal = piece.orderTotal;
      for (const line of piece.lines) order.lines.push(line);
    }
  });
  return { orders: [...orders.values()], report };
}
