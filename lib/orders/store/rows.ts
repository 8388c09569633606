/** Finds each order's row and locks it, or adds it. */
import type { Sql } from "../../database/database.ts";
import type { OrderPiece } from "../order.ts";
import { isWhole } from "../order-book.ts";
import { lineColumns, type NumberedLines, plain, quoted, valueArrays, valueColumns } from "./columns.ts";
import type { Origin } from "./verdict.ts";

export interface OrderRow {
  id: number;
  isAdded: boolean;
}

export interface SentOrder {
  piece: OrderPiece;
  origin: Origin;
}

/** A row for each of the orders, except for a change or cancellation of one that is not stored. */
export async function rowsFor(sql: Sql, orders: SentOrder[]): Promise<(OrderRow | null)[]> {
  if (orders.length === 0) return [];
  const pieces = orders.map(({ piece }) => piece);
  const mayAdd = orders.map(({ piece, origin }) => piece.action === "new" || (isWhole(piece) && !!origin.permission));
  // The conflict is with another worker's new order, or with one whose number a trigger rewrote. For the same trigger's
  // sake, added rows are matched to their orders by position, and not by number.
  const [[found, added]] = await sql`
    with sent as materialized (
      select *, (
        select id from orders where order_id = number and supplier_code = supplier for no key update
      ) as id
      from unnest(
        ${quoted(pieces.map((piece) => piece.orderId))}::text::text[],
        ${quoted(pieces.map((piece) => piece.supplierCode))}::text::text[],
        ${plain(pieces.map((piece) => piece.action))}::text::text[],
        ${plain(pieces.map((piece) => piece.status))}::text::text[],
        ${plain(orders.map(({ origin }) => origin.arrivalId))}::text::bigint[],
        ${plain(orders.map(({ origin }) => origin.place))}::text::bigint[],
        ${plain(mayAdd.map(Number))}::text::boolean[],
        ${valueArrays(sql, pieces)}
      ) sent (number, supplier, action, status, arrival_id, place, may_add, ${valueColumns(sql)})
    ), added as (
      insert into orders (order_id, supplier_code, action, status, arrival_id, file_place, ${valueColumns(sql)})
      select number, supplier, action, coalesce(status, 'open'), arrival_id, place, ${valueColumns(sql)}
      from sent where id is null and may_add
      on conflict (order_id, supplier_code) do update set version = orders.version
      returning json_build_array(id, xmax = 0) as row
    )
    select (select json_agg(id) from sent), (select json_agg(row) from added)`.values();
  const additions: Iterator<[number, boolean]> = (added ?? []).values();
  return orders.map((_, index) => {
    if (found[index] !== null) return { id: found[index], isAdded: false };
    if (!mayAdd[index]) return null;
    const { value, done } = additions.next();
    if (done) throw new Error("A trigger on the table orders has dropped a new order");
    return { id: value[0], isAdded: value[1] };
  });
}

export async function addLines(sql: Sql, lines: NumberedLines): Promise<void> {
  await sql`insert into order_lines (order_id, ${lineColumns(sql)}) ${lines.rows(sql)}`;
}

/** Notes that files held these stored orders, so that no older file can change them. */
export async function recordRepeats(sql: Sql, repeats: { id: number; place: string }[]): Promise<void> {
  await sql`
    insert into filehub_order_repeats as r
    select * from unnest(
      ${plain(repeats.map(({ id }) => id))}::text::bigint[], ${plain(repeats.map(({ place }) => place))}::text::bigint[]
    )
    on conflict (order_id) do update set file_place = excluded.file_place where excluded.file_place > r.file_place`;
}
