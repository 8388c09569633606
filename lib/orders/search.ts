/** Finds, counts and totals stored orders, for the page and its export. */
import type { Sql } from "../database/database.ts";
import type { Fragment } from "../ledger/files.ts";
import { PAGE_SIZE } from "../ledger/search.ts";
import type { OrderValues, Status } from "./order.ts";
import { asValues } from "./store/columns.ts";
import { type Sum, sumColumns } from "./totals.ts";

const SORTS = {
  stored: "id",
  number: "order_id",
  supplier: "supplier_code",
  date: "order_date",
  total: "order_total",
} as const;
export const SORT_KEYS = Object.keys(SORTS) as (keyof typeof SORTS)[];

/** The suppliers that are offered as a filter are those of the latest orders. Any other can be typed. */
const LATEST_FOR_SUPPLIERS = 20_000;
const ROWS_PER_FETCH = 5000;

export interface OrderSearch {
  /** A part of the order's number. */
  text?: string;
  supplier?: string;
  status?: Status;
  date?: string;
  from?: string;
  to?: string;
  /** The file that made one of its versions. */
  file?: string;
  sort?: keyof typeof SORTS;
  /** By default the highest, or latest, comes first. */
  direction?: "ascending" | "descending";
}

export interface StoredOrder extends OrderValues {
  id: string;
  orderId: string;
  supplier: string;
  currency: string;
  status: Status;
  version: number;
  storedAt: Date;
  fileId: string | null;
}

export async function orderById(sql: Sql, id: string): Promise<StoredOrder | undefined> {
  return (await sql<StoredOrder[]>`select ${columns(sql)} from orders where id = ${id}`)[0];
}

/** Pages count from 1. */
export async function searchOrders(sql: Sql, search: OrderSearch, page: number): Promise<StoredOrder[]> {
  return await sql<StoredOrder[]>`
    select ${columns(sql)} from orders
    where id = any (array(${sortedIds(sql, search)} limit ${PAGE_SIZE} offset ${(page - 1) * PAGE_SIZE}))
    order by ${ordering(sql, search)}`;
}

/** By currency. `matches` counts the cancelled orders too. */
export async function sumOrders(sql: Sql, search: OrderSearch): Promise<(Sum & { matches: number })[]> {
  return await sql<(Sum & { matches: number })[]>`
    select currency, count(*)::integer as matches, ${sumColumns(sql)}
    from ${matching(sql, search)} group by currency order by currency`;
}

export async function recentSuppliers(sql: Sql): Promise<string[]> {
  const rows = await sql`
    select distinct supplier_code from (select supplier_code from orders order by id desc limit ${LATEST_FOR_SUPPLIERS}) latest
    order by 1`;
  return rows.map((row) => row.supplier_code);
}

export const EXPORT_COLUMNS = "order_id supplier order_date delivery_date status version adjustment total currency"
  .split(" ");

/** Only the ids are fixed first, so that a slow download holds no connection, nor the embedded database's one turn. */
export async function exportedOrders(sql: Sql, search: OrderSearch): Promise<AsyncIterable<object[]>> {
  const batches = await sql`
    select array_agg(id order by position)::text as ids
    from (select id, row_number() over (order by ${ordering(sql, search)}) as position from ${
    matching(sql, search)
  }) found
    group by (position - 1) / ${ROWS_PER_FETCH}::integer order by min(position)`;
  return (async function* () {
    for (const { ids } of batches) {
      yield await sql`
        select order_id, supplier_code as supplier, order_date::text, delivery_date::text, status, version, adjustment,
          order_total as total, currency
        from unnest(${ids}::text::bigint[]) with ordinality wanted (id, position)
        cross join lateral (select * from orders where id = wanted.id offset 0) orders order by position`;
    }
  })();
}

/** Whether a column holds the text, in any letter case, and with its accents composed or not. */
export function holds(sql: Sql, column: Fragment, text: string): Fragment {
  // In the C locale, the database changes the case of ASCII letters only.
  const cases = /^\p{ASCII}*$/u.test(text) ? [text] : [text, text.toLowerCase(), text.toUpperCase()];
  const forms = new Set(cases.flatMap((text) => [text.normalize("NFC"), text.normalize("NFD")]));
  const tests = Array.from(forms, (form) => sql`strpos(lower(${column}), lower(${form})) > 0`);
  return sql`(${tests.reduce((others, test) => sql`${others} or ${test}`)})`;
}

function columns(sql: Sql): Fragment {
  return sql`
    id, order_id as "orderId", supplier_code as supplier, status, version, created_at as "storedAt",
    arrival_id as "fileId", ${asValues(sql)}`;
}

function sortedIds(sql: Sql, search: OrderSearch): Fragment {
  const { text, supplier, status, date, from, to, file } = search;
  // The offset keeps the planner from walking an index for the order's sake, in the hope of early matches.
  const isFiltered = [text, supplier, status, date, from, to, file].some(Boolean);
  const found = sql`select id, ${sql(Object.values(SORTS).slice(1))} from ${matching(sql, search)}`;
  return sql`select id from (${found} ${isFiltered ? sql`offset 0` : sql``}) orders order by ${ordering(sql, search)}`;
}

/** The rest of a query, from its table on. */
function matching(sql: Sql, { text, supplier, status, date, from, to, file }: OrderSearch): Fragment {
  const conditions = [
    text && holds(sql, sql`order_id`, text),
    supplier &&
    sql`supplier_code = any (${[
      supplier.normalize("NFC"),
      supplier.normalize("NFD"),
      supplier.toUpperCase(),
    ]}::text[])`,
    status && sql`status = ${status}`,
    date && sql`order_date = ${date}::text::date`,
    from && sql`order_date >= ${from}::text::date`,
    to && sql`order_date <= ${to}::text::date`,
  ];
  const all = conditions.reduce<Fragment>((all, next) => next ? sql`${all} and ${next}` : all, sql`true`);
  if (!file) return sql`orders where ${all}`;
  return sql`(
    select * from orders where arrival_id = ${file}
    union all
    select * from orders
    where id in (select order_id from order_versions where arrival_id = ${file}) and arrival_id is distinct from ${file}
  ) orders where ${all}`;
}

function ordering(sql: Sql, { sort = "stored", direction }: OrderSearch): Fragment {
  const way = direction === "ascending" ? sql`asc` : sql`desc`;
  return sql`orders.${sql(SORTS[sort])} ${way} ${sort === "total" ? sql`nulls last` : sql``}, id ${way}`;
}
