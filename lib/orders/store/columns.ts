/** How orders and lines travel to and from the database: many at a time, as one array for each column. */
import type { Sql } from "../../database/database.ts";
import type { Fragment } from "../../ledger/files.ts";
import type { Extra, OrderLine, OrderValues } from "../order.ts";

type Value = string | number | null | undefined;

/** Lines, each with its order's row and its number there. */
export class NumberedLines {
  readonly orders: number[] = [];
  readonly numbers: number[] = [];
  readonly lines: OrderLine[] = [];

  add(order: number, number: number, line: OrderLine): void {
    this.orders.push(order);
    this.numbers.push(number);
    this.lines.push(line);
  }

  /** As a query with the columns of `order_lines`. */
  rows(sql: Sql): Fragment {
    const { lines } = this;
    return sql`
      select
        unnest(${plain(this.orders)}::text::bigint[]) as order_id,
        unnest(${plain(this.numbers)}::text::integer[]) as line_number,
        unnest(${quoted(lines.map((line) => line.sku))}::text::text[]) as sku,
        unnest(${quoted(lines.map((line) => line.description))}::text::text[]) as description,
        unnest(${plain(lines.map((line) => line.quantity))}::text::numeric[]) as quantity,
        unnest(${plain(lines.map((line) => line.unitPrice))}::text::numeric[]) as unit_price,
        unnest(${plain(lines.map((line) => line.lineTotal))}::text::numeric[]) as line_total,
        unnest(${quoted(lines.map((line) => line.lineId))}::text::text[]) as line_id,
        unnest(${quoted(lines.map((line) => line.unit))}::text::text[]) as unit,
        unnest(${json(lines.map((line) => line.extra))}::text::jsonb[]) as extra`;
  }
}

export function lineColumns(sql: Sql): Fragment {
  return sql`line_number, sku, description, quantity, unit_price, line_total, line_id, unit, extra`;
}

/** The columns of a line, under the names of `OrderLine`. */
export function asLine(sql: Sql): Fragment {
  return sql`
    line_number as number, sku, description, quantity::text, unit_price::text as "unitPrice",
    line_total::text as "lineTotal", line_id as "lineId", unit, extra`;
}

export function valueColumns(sql: Sql): Fragment {
  return sql`order_date, currency, order_total, delivery_date, adjustment, extra`;
}

/** The columns of an order or a version, under the names of `OrderValues`. */
export function asValues(sql: Sql): Fragment {
  return sql`
    order_date::text as "orderDate", currency, order_total as "orderTotal", delivery_date::text as "deliveryDate",
    adjustment, extra`;
}

/** Arrays for `unnest`, in the order of `valueColumns`. */
export function valueArrays(sql: Sql, orders: OrderValues[]): Fragment {
  return sql`
    ${plain(orders.map((order) => order.orderDate))}::text::date[],
    ${plain(orders.map((order) => order.currency))}::text::text[],
    ${plain(orders.map((order) => order.orderTotal))}::text::numeric[],
    ${plain(orders.map((order) => order.deliveryDate))}::text::date[],
    ${plain(orders.map((order) => order.adjustment))}::text::numeric[],
    ${json(orders.map((order) => order.extra))}::text::jsonb[]`;
}

/**
 * An array of values that need no quotes. The client's own arrays take a fifth of a large file's time. An array of
 * nothing but nulls is sent empty, since `unnest` fills up the shorter of its arrays.
 */
export function plain(values: Value[]): string {
  return values.some(isGiven) ? `{${values.map((value) => value ?? "NULL").join()}}` : "{}";
}

export function quoted(texts: (string | null | undefined)[]): string {
  return plain(texts.map((text) => isGiven(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : null));
}

function json(values: (Extra | null | undefined)[]): string {
  return quoted(values.map((value) => value && JSON.stringify(value)));
}

function isGiven<T>(value: T | null | undefined): value is T {
  return value !== null && value !== undefined;
}
