/** Turns the text that a mapper finds in a record into the Order's values, or into problems that name the place. */
// @ts-types="@types/big.js"
import Big from "big.js";
import { BadValue } from "../formats/bad-value.ts";
import { readDate } from "../formats/dates.ts";
import { NumberReader } from "../formats/numbers.ts";
import { type Problem, reasonOf, Rejection } from "../errors.ts";
import { type Field, type LoadedMapper, mapperError, type SourceRecord } from "./mapper.ts";
import { formatMoney, isCurrency, roundMoney, withoutCurrencySign } from "./money.ts";
import type { OrderLine } from "./order.ts";

const MAX_CODE_LENGTH = 200;
const MAX_DESCRIPTION_LENGTH = 100_000;
const ZERO = new Big(0);

export interface PlacedRecord extends SourceRecord {
  line: number;
  /** Like `text`, but a path that matches several different values is a fault. */
  only(path: string): string | BadValue;
  /** The line that holds the value at this path. */
  lineOf(path: string): number;
}

/** Reads the fields of one file. A method that returns undefined has added to `problems`, unless the field is optional. */
export class FieldReader {
  readonly numbers: NumberReader;
  /** The caller takes these after each record. */
  problems: Problem[] = [];
  private lastDate?: [text: string, date: string | BadValue];

  constructor(readonly mapper: LoadedMapper, isSemicolonFile = false) {
    this.numbers = new NumberReader({
      decimalMark: mapper.decimalMark,
      setting: "the mapper's decimalMark",
      isSemicolonFile,
    });
  }

  /** The field as written; "" if it is empty or not mapped. */
  text(record: PlacedRecord, field: Field): string | BadValue {
    const source = this.mapper.fields[field];
    if (source === undefined) return "";
    if (typeof source === "string") return field === "description" ? record.text(source) : record.only(source);
    return typeof source === "function" ? this.call(source, record, field) : this.written(source.value);
  }

  code(record: PlacedRecord, field: "orderId" | "sku"): string | undefined {
    return this.read(record, field, (text) => {
      if (text === "") {
        return new BadValue(`is empty, but needs ${field === "sku" ? "a product code" : "an order number"}`);
      }
      if (/\p{Cc}/u.test(text)) return new BadValue("holds a line break or a control character");
      return withinLength(text, MAX_CODE_LENGTH);
    });
  }

  date(record: PlacedRecord): string | undefined {
    return this.read(record, "orderDate", (text) => {
      if (this.lastDate?.[0] !== text) {
        this.lastDate = [text, readDate(text, { dateOrder: this.mapper.dateOrder, setting: "the mapper's dateOrder" })];
      }
      return this.lastDate[1];
    });
  }

  currency(record: PlacedRecord): string | undefined {
    return this.read(record, "currency", (text) => {
      if (isCurrency(text.toUpperCase())) return text.toUpperCase();
      return new BadValue(`${text ? "is not" : "is empty, but needs"} a currency code, such as USD or EUR`);
    });
  }

  /** Undefined, with no problem, if the field is empty. */
  optionalNumber(record: PlacedRecord, field: Field, currency?: string): Big | undefined {
    return this.text(record, field) === "" ? undefined : this.number(record, field, currency);
  }

  line(record: PlacedRecord, currency: string): { line: OrderLine; total: Big } | undefined {
    const problemsBefore = this.problems.length;
    const sku = this.code(record, "sku");
    const description = this.read(record, "description", (text) => withinLength(text, MAX_DESCRIPTION_LENGTH));
    const quantity = this.number(record, "quantity");
    const price = this.number(record, "unitPrice", currency);
    const per = this.optionalNumber(record, "priceQuantity");
    const statedTotal = this.optionalNumber(record, "lineTotal", currency);
    if (quantity?.lt(ZERO)) this.complain(record, "quantity", "is negative; a quantity must be 0 or more");
    if (per?.lte(ZERO)) this.complain(record, "priceQuantity", "must be more than 0");
    if (!sku || !quantity || !price || this.problems.length > problemsBefore) return undefined;

    // Divided last, so that 3 at 10.00 per 3 come to exactly 10.00.
    const amount = per ? quantity.times(price).div(per) : quantity.times(price);
    const total = roundMoney(statedTotal ?? amount, currency);
    const unitPrice = formatMoney(per && !per.eq(1) ? price.div(per) : price, currency);
    const lineTotal = formatMoney(total, currency);
    return {
      line: { sku, description: description || null, quantity: quantity.toFixed(), unitPrice, lineTotal },
      total,
    };
  }

  complain(record: PlacedRecord, field: Field, message: string): void {
    const text = this.text(record, field);
    this.problems.push({ ...this.place(record, field), value: typeof text === "string" ? text : undefined, message });
  }

  private number(record: PlacedRecord, field: Field, currency?: string): Big | undefined {
    return this.read(record, field, (text) => {
      const digits = currency && /[^\d.,]/.test(text) ? withoutCurrencySign(text, currency) : text;
      return this.numbers.read(digits || text, this.place(record, field));
    });
  }

  private read<T>(record: PlacedRecord, field: Field, parse: (text: string) => T | BadValue): T | undefined {
    const text = this.text(record, field);
    const value = text instanceof BadValue ? text : parse(text);
    if (!(value instanceof BadValue)) return value;
    this.complain(record, field, value.message);
  }

  private place(record: PlacedRecord, field: Field): Pick<Problem, "line" | "column"> {
    const source = this.mapper.fields[field];
    return typeof source === "string"
      ? { line: record.lineOf(source), column: source }
      : { line: record.line, column: field };
  }

  private call(source: (record: SourceRecord) => unknown, record: PlacedRecord, field: Field): string | BadValue {
    try {
      const value = source(record) ?? "";
      if (typeof value === "string" || typeof value === "number") return this.written(value);
      if (typeof value === "object" && "reject" in value) return new BadValue(String(value.reject));
      throw new Error('it must return text, a number or { reject: "why" }');
    } catch (error) {
      if (error instanceof Rejection) throw error;
      throw mapperError(
        this.mapper,
        `fields.${field}`,
        `failed on line ${record.line} of the file: ${reasonOf(error)}`,
      );
    }
  }

  /** A mapper's own value, as a file would have it. */
  private written(value: string | number): string | BadValue {
    if (typeof value === "number") return String(value).replace(".", this.mapper.decimalMark ?? ".");
    return value.includes("\0") ? new BadValue("holds a NUL character") : value.toWellFormed().trim();
  }
}

function withinLength(text: string, limit: number): string | BadValue {
  return text.length <= limit ? text : new BadValue(`is longer than the limit of ${limit} characters`);
}
