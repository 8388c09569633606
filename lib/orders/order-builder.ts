/** The rules that orders follow in any format, and what becomes of a file that breaks them. */
import { type Problem, Problems, Rejection } from "../errors.ts";
import { counted, quote } from "../text.ts";
import type { FieldReader, PlacedRecord } from "./field-reader.ts";
import type { Field } from "./mapper.ts";
import { formatMoney, roundMoney } from "./money.ts";
import type { OrderPiece } from "./order.ts";
import { type OpenOrder, OrderBook } from "./order-book.ts";

/** Stands in for an order's unreadable currency, so that the problems of its lines are reported too. */
const NO_CURRENCY = "XXX";
const MAX_LISTED_SKIPS = 10_000;

/** About how many lines a reader gathers before it takes the pieces. */
export const LINES_PER_BATCH = 500;

export class OrderBuilder implements Disposable {
  /** Problems that reject the file. */
  readonly problems = new Problems();
  /** With `skip_bad_rows`, the problems of the rows that were left out. */
  readonly skipped = new Problems([], MAX_LISTED_SKIPS);
  skippedRows = 0;
  orderCount = 0;
  lineCount = 0;
  private book: OrderBook;

  constructor(readonly fields: FieldReader, private skipsBadRows: boolean) {
    this.book = new OrderBook(fields.mapper.supplier);
  }

  /** An order that has been begun. It takes lines until the next `takePieces`. */
  find(orderId: string): OpenOrder | undefined {
    return this.book.find(orderId);
  }

  /** The order of this id, begun from the record if it is new. A later record may leave the order's fields blank. */
  order(record: PlacedRecord, orderId: string | undefined): OpenOrder | undefined {
    const { fields } = this;
    const known = orderId === undefined ? undefined : this.book.find(orderId);
    const orderDate = known && fields.text(record, "orderDate") === "" ? known.orderDate : fields.date(record);
    const currency = known && fields.text(record, "currency") === "" ? known.currency : fields.currency(record);
    const stated = fields.optionalNumber(record, "orderTotal", currency);
    if (!orderId || !orderDate || !currency) return undefined;
    const statedTotal = stated && formatMoney(roundMoney(stated, currency), currency);
    if (!known) return this.book.begin({ orderId, orderDate, currency, statedTotal, fileLine: record.line });
    this.agree(record, known, "orderDate", known.orderDate, orderDate);
    this.agree(record, known, "currency", known.currency, currency);
    if (statedTotal) this.agree(record, known, "orderTotal", known.statedTotal ??= statedTotal, statedTotal);
    return known;
  }

  /** Adds the record's line, unless it or the order fields read with it have a problem. */
  line(record: PlacedRecord, order: OpenOrder | undefined): void {
    const read = this.fields.line(record, order?.currency ?? NO_CURRENCY);
    if (this.fields.problems.length > 0) return this.badRow(this.fields.problems.splice(0));
    if (!read || !order) return;
    if (order.earlierLines + order.lines.length === 0) this.orderCount++;
    this.lineCount++;
    order.lines.push(read.line);
    order.total = order.total.plus(read.total);
  }

  badRow(problems: Problem[]): void {
    this.skippedRows++;
    for (const problem of problems) (this.skipsBadRows ? this.skipped : this.problems).add(problem);
  }

  /** The lines since the last call. Once the file is bound to be rejected there are none, though checking goes on. */
  takePieces(): OrderPiece[] {
    const pieces = this.book.takePieces();
    return this.problems.count > 0 ? [] : pieces;
  }

  /** Throws the file's rejection, if it has earned one. */
  finish(): void {
    this.problems.addAll(this.fields.numbers.doubts());
    if (this.problems.count === 0 && this.fields.mapper.fields.orderTotal) this.checkControlSums();
    if (this.problems.count > 0) throw Rejection.of(this.problems);
    if (this.lineCount > 0) return;
    throw this.skippedRows > 0
      ? new Rejection(`The file has no good row, and ${counted(this.skippedRows, "bad row")}`, this.skipped.describe())
      : new Rejection("The file has no order lines; it may be truncated");
  }

  [Symbol.dispose](): void {
    this.book[Symbol.dispose]();
  }

  /** Nothing tells which of two rows is right, so even `skip_bad_rows` rejects the file. */
  private agree(record: PlacedRecord, order: OpenOrder, field: Field, first: string, later: string): void {
    if (first === later) return;
    this.fields.complain(
      record,
      field,
      `disagrees with ${first}, given for order ${quote(order.orderId)} from line ${order.fileLine}`,
    );
    this.problems.add(this.fields.problems.pop()!);
  }

  private checkControlSums(): void {
    for (const { orderId, fileLine, statedTotal, total, currency } of this.book.all()) {
      const sum = formatMoney(total, currency);
      if (statedTotal === undefined || statedTotal === sum) continue;
      const message = `order ${quote(orderId)} states a total of ${statedTotal}, but its lines add up to ${sum}`;
      this.problems.add({ line: fileLine, message });
    }
  }
}
