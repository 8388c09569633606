/** The rules that orders follow in any format, and what becomes of a file that breaks them. */
import { type Problem, Problems, Rejection } from "../errors.ts";
import { counted, quote } from "../text.ts";
import { isTotalsLabel } from "../formats/totals.ts";
import type { PlacedRecord } from "../formats/format.ts";
import type { FieldReader } from "./field-reader.ts";
import type { Field } from "./mapper.ts";
import { formatMoney, roundMoney } from "./money.ts";
import type { OrderPiece } from "./order.ts";
import { type OpenOrder, OrderBook } from "./order-book.ts";

/** Stands in for an order's unreadable currency, so that the problems of its lines are reported too. */
const NO_CURRENCY = "XXX";
const MAX_LISTED_SKIPS = 10_000;

export class OrderBuilder implements Disposable {
  /** Problems that reject the file. */
  readonly problems = new Problems();
  /** With `skip_bad_rows`, the problems of the rows that were left out. */
  readonly skipped = new Problems([], MAX_LISTED_SKIPS);
  skippedRows = 0;
  orderCount = 0;
  lineCount = 0;
  private book: OrderBook;
  /** The order that the next line belongs to, unless it is a row that names another. */
  private orderId?: string;
  /** A tree's order that has had no line yet. */
  private bareHead?: PlacedRecord;

  constructor(readonly fields: FieldReader, private skipsBadRows: boolean) {
    this.book = new OrderBook(fields.mapper.supplier);
  }

  add(record: PlacedRecord): void {
    if (record.role === "head") return this.head(record);
    if (record.role === "row") return this.row(record);
    this.bareHead = undefined;
    if (record.fault) return this.badRow([{ ...record.placeOf(), message: record.fault }]);
    this.line(record, this.orderId === undefined ? undefined : this.book.find(this.orderId));
  }

  /** A table's row is a line with its order's fields beside it. With no order number, it belongs to the order above. */
  private row(record: PlacedRecord): void {
    const { fields } = this;
    const fault = record.fault ?? this.totalsFault(record);
    if (fault) {
      this.orderId = undefined;
      return this.badRow([{ ...record.placeOf(), message: fault }]);
    }
    fields.numbers.notice(record.cells ?? []);
    if (!this.orderId || !fields.isBlank(record, "orderId")) this.orderId = fields.orderId(record);
    this.line(record, this.order(record, this.orderId));
  }

  private totalsFault(record: PlacedRecord): string | undefined {
    const label = record.cells?.find(isTotalsLabel);
    if (!label) return;
    const [orderId, sku] = [this.fields.text(record, "orderId"), this.fields.text(record, "sku")];
    if (orderId === label || sku === label || sku === "") {
      return `this is a totals row (${quote(label)}), not an order line; leave it out`;
    }
  }

  /** A tree's order, whose lines follow. */
  private head(record: PlacedRecord): void {
    const { fields } = this;
    this.endHead();
    if (record.fault) this.problems.add({ ...record.placeOf(), message: record.fault });
    const orderId = fields.orderId(record);
    if (orderId && this.book.find(orderId)) {
      fields.complain(record, "orderId", "is the number of an earlier order in this file");
    }
    this.orderId = this.order(record, orderId)?.orderId;
    this.bareHead = record;
    // An order's own fields are no row that could be left out.
    for (const problem of fields.problems.splice(0)) this.problems.add(problem);
  }

  private endHead(): void {
    if (!this.bareHead) return;
    this.problems.add({ ...this.bareHead.placeOf(), message: `the order has no lines at ${this.fields.mapper.lines}` });
  }

  /** The order of this id, begun from the record if it is new. A later record may leave the order's fields blank. */
  private order(record: PlacedRecord, orderId: string | undefined): OpenOrder | undefined {
    const { fields } = this;
    const known = orderId === undefined ? undefined : this.book.find(orderId);
    const orderDate = known && fields.isBlank(record, "orderDate") ? known.orderDate : fields.date(record, "orderDate");
    const currency = known && fields.isBlank(record, "currency") ? known.currency : fields.currency(record);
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
  private line(record: PlacedRecord, order: OpenOrder | undefined): void {
    const read = this.fields.line(record, order?.currency ?? NO_CURRENCY);
    if (this.fields.problems.length > 0) return this.badRow(this.fields.problems.splice(0));
    if (!read || !order) return;
    if (order.earlierLines + order.lines.length === 0) this.orderCount++;
    this.lineCount++;
    order.lines.push(read.line);
    order.total = order.total.plus(read.total);
  }

  private badRow(problems: Problem[]): void {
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
    this.endHead();
    this.problems.addAll(this.fields.doubts());
    if (this.problems.count === 0 && this.fields.mapper.fields.orderTotal) this.checkControlSums();
    if (this.problems.count > 0) throw Rejection.of(this.problems);
    if (this.lineCount > 0 || this.fields.findings.isEmptyDay) return;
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
