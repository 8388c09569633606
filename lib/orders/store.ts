import type { Sql } from "../database/database.ts";
import { Problems, Rejection } from "../errors.ts";
import { awaitedLater } from "../promises.ts";
import { quote } from "../text.ts";
import type { OrderLine, OrderPiece } from "./order.ts";

const LINES_PER_INSERT = 2000;

/** A piece, and the arrival that it came from. */
type Entry = [piece: OrderPiece, arrivalId: string];

/** Writes one supplier's orders inside a transaction. The database stores one batch while the next is being read. */
export class OrderStore {
  private entries: Entry[] = [];
  private lineCount = 0;
  /** The batch whose orders have been sent, and whose lines have not. */
  private waiting?: { entries: Entry[]; ids: Promise<Map<string, string>> };
  private writing: Promise<unknown> = Promise.resolve();
  private duplicates = new Problems();
  /** The final totals of orders that came in several pieces, by row id. */
  private laterTotals = new Map<string, string>();

  constructor(private sql: Sql, private supplier: string) {}

  async add(pieces: OrderPiece[], arrivalId: string): Promise<void> {
    // A file that is bound to be rejected is still checked to its end, and an idle transaction would be cut off.
    if (pieces.length === 0) await this.sql`select`;
    for (const piece of pieces) {
      this.entries.push([piece, arrivalId]);
      this.lineCount += piece.lines.length;
    }
    if (this.lineCount >= LINES_PER_INSERT) await this.flush();
  }

  /** Throws a `Rejection` if any of the orders is already stored. */
  async finish(): Promise<void> {
    do await this.flush(); while (this.waiting);
    await this.writing;
    if (this.duplicates.count > 0) throw Rejection.of(this.duplicates);
    if (this.laterTotals.size === 0) return;
    const [ids, totals] = [[...this.laterTotals.keys()], [...this.laterTotals.values()]];
    await this.sql`
      update orders set order_total = later.total
      from unnest(${ids}::bigint[], ${totals}::numeric[]) later (id, total)
      where orders.id = later.id`;
  }

  /** Lines follow their orders one batch later, so that the database never stands idle while row ids travel back. */
  private async flush(): Promise<void> {
    const [entries, previous, writing] = [this.entries.splice(0), this.waiting, this.writing];
    this.lineCount = 0;
    this.waiting = entries.length > 0 ? { entries, ids: awaitedLater(this.insertOrders(entries)) } : undefined;
    if (previous) this.writing = awaitedLater(this.insertLines(previous.entries, await previous.ids));
    await writing;
  }

  /** Returns the row ids of the pieces' orders, by order number. */
  private async insertOrders(entries: Entry[]): Promise<Map<string, string>> {
    const begun = entries.filter(([piece]) => piece.earlierLines === 0);
    const continued = entries.filter(([piece]) => piece.earlierLines > 0).map(([piece]) => piece.orderId);
    const rows = await this.sql`
      with added as (
        insert into orders (supplier_code, order_id, order_date, order_total, currency, arrival_id)
        select ${this.supplier}, * from unnest(
          ${begun.map(([piece]) => piece.orderId)}::text[],
          ${begun.map(([piece]) => piece.orderDate)}::text[]::date[],
          ${begun.map(([piece]) => piece.orderTotal)}::numeric[],
          ${begun.map(([piece]) => piece.currency)}::text[],
          ${begun.map(([, arrivalId]) => arrivalId)}::bigint[]
        )
        on conflict (order_id, supplier_code) do nothing
        returning order_id, id
      )
      select order_id, id, true from added
      union all
      select number, (select id from orders where order_id = number and supplier_code = ${this.supplier}), false
      from unnest(${[...new Set(continued)]}::text[]) number`.values();
    const added = new Set(rows.filter(([, , isAdded]) => isAdded).map(([orderId]) => orderId));
    for (const [{ orderId, fileLine }] of begun) {
      if (added.delete(orderId)) continue;
      const message = `order ${quote(orderId)} is already stored, and an order is accepted only once`;
      this.duplicates.add({ line: fileLine, message });
    }
    return new Map(rows.filter(([, id]) => id !== null).map(([orderId, id]) => [orderId, id]));
  }

  private async insertLines(entries: Entry[], ids: Map<string, string>): Promise<void> {
    if (this.duplicates.count > 0) return;
    const orders: string[] = [];
    const numbers: number[] = [];
    const lines: OrderLine[] = [];
    for (const [piece] of entries) {
      const id = ids.get(piece.orderId)!;
      if (piece.earlierLines > 0) this.laterTotals.set(id, piece.orderTotal);
      piece.lines.forEach((line, index) => {
        orders.push(id);
        numbers.push(piece.earlierLines + index + 1);
        lines.push(line);
      });
    }
    await this.sql`
      insert into order_lines (order_id, line_number, sku, description, quantity, unit_price, line_total)
      select
        unnest(${numberArray(orders)}::text::bigint[]),
        unnest(${numberArray(numbers)}::text::integer[]),
        unnest(${lines.map((line) => line.sku)}::text[]),
        unnest(${lines.map((line) => line.description)}::text[]),
        unnest(${numberArray(lines.map((line) => line.quantity))}::text::numeric[]),
        unnest(${numberArray(lines.map((line) => line.unitPrice))}::text::numeric[]),
        unnest(${numberArray(lines.map((line) => line.lineTotal))}::text::numeric[])`;
  }
}

/** The client would quote and escape each number, which takes a tenth of a large file's time. */
function numberArray(numbers: (string | number)[]): string {
  return `{${numbers.join()}}`;
}
