/** Finds each order's row and locks it, or adds it. */
import { array } from "../../database/array.ts";
import type { Sql } from "../../database/database.ts";
import type { OrderPiece } from "../order.ts";
import { lineColumns, unnestValues, valueColumns } from "./columns.ts";
import type { Origin } from "./verdict.ts";
import type { Fragment } from "../../ledger/files.ts";

export interface OrderRow {
  id: number;
  isAdded: boolean;
  /** Its version came from a replacement, a change or a cancellation. */
  isAmended: boolean;
}

export interface SentOrder {
  piece: OrderPiece;
  origin: Origin;
}

/** A row for each of one supplier's orders, except for a change or cancellation of one that is not stored. */
export async function rowsFor(sql: Sql, orders: SentOrder[]): Promise<(OrderRow | null)[]> {
  if (orders.length === 0) return [];
  const supplier = orders[0].piece.supplierCode;
  const addable = orders.filter(mayAdd);
  const pieces = addable.map(({ piece }) => piece);
  // The conflict is with another worker's new order, or with one whose number a trigger rewrote. For the same trigger's
  // sake, added rows are matched to their orders by position, and not by number.
  const [{ known, amended, added }] = await sql<
    { known: Record<string, number>; amended: number[]; added: OrderRow[] }[]
  >`
    with known as (
      select order_id, id, action from orders
      where order_id = any (${
    array(orders.map(({ piece }) => piece.orderId))
  }::text::text[]) and supplier_code = ${supplier}
      for no key update
    ), added as (
      insert into orders (supplier_code, order_id, action, status, arrival_id, file_place, ${valueColumns(sql)})
      select ${supplier}, number, action, coalesce(status, 'open'), arrival_id, place, ${valueColumns(sql)}
      from (
        select
          unnest(${array(pieces.map((piece) => piece.orderId))}::text::text[]) as number,
          unnest(${array(pieces.map((piece) => piece.action))}::text::text[]) as action,
          unnest(${array(pieces.map((piece) => piece.status))}::text::text[]) as status,
          unnest(${array(addable.map(({ origin }) => origin.arrivalId))}::text::bigint[]) as arrival_id,
          unnest(${array(addable.map(({ origin }) => origin.place))}::text::bigint[]) as place,
          ${unnestValues(sql, pieces)}
      ) sent
      where number not in (select order_id from known)
      on conflict (order_id, supplier_code) do update set version = orders.version
      returning id, xmax = 0 as "isAdded", action <> 'new' as "isAmended"
    )
    select coalesce((select json_object_agg(order_id, id) from known), '{}') as known,
      coalesce((select json_agg(id) from known where action <> 'new'), '[]') as amended,
      coalesce((select json_agg(added) from added), '[]') as added`;
  const [additions, amendedIds] = [added.values(), new Set(amended)];
  return orders.map((order) => {
    if (Object.hasOwn(known, order.piece.orderId)) {
      const id = known[order.piece.orderId];
      return { id, isAdded: false, isAmended: amendedIds.has(id) };
    }
    if (!mayAdd(order)) return null;
    const { value } = additions.next();
    if (!value) throw new Error("A trigger on the table orders has dropped a new order");
    return value;
  });
}

function mayAdd({ piece: { action, orderDate }, origin }: SentOrder): boolean {
  return action === "new" || (action === "replace" && orderDate !== null && origin.permission !== undefined);
}

export async function addLines(sql: Sql, lines: Fragment): Promise<void> {
  await sql`insert into order_lines (order_id, ${lineColumns(sql)}) ${lines}`;
}

/** Notes that files held these stored orders, so that no older file can change them. */
export async function recordRepeats(sql: Sql, repeats: { id: number; place: string }[]): Promise<void> {
  await sql`
    insert into filehub_order_repeats as r
    select * from unnest(
      ${array(repeats.map(({ id }) => id))}::text::bigint[], ${array(repeats.map(({ place }) => place))}::text::bigint[]
    )
    on conflict (order_id) do update set file_place = excluded.file_place where excluded.file_place > r.file_place`;
}
