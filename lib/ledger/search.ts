/**
 * Pages of files and orders, newest first. An index for text inside names would slow every arrival, so a search looks
 * inside the latest names only, and finds older ones through the indexes that there are.
 */
import type { Sql } from "../database/database.ts";
import { fileColumns, type Fragment, isFaulty, isOpenProblem, type LedgerFile, shownOutcome } from "./files.ts";

export const PAGE_SIZE = 50;
export const LATEST_SEARCHED = 30_000;
export const MAX_OLDER_MATCHES = 2000;
export const FILE_FILTERS = ["unresolved", "processed", "rejected", "waiting", "failed", "incomplete"] as const;

const LAST_ID = "9223372036854775807";

export interface Page<Row> {
  rows: Row[];
  /** The `before` that gives the next page, if there is one. */
  next?: string;
}

export interface FileSearch {
  text?: string;
  feed?: string;
  outcome?: typeof FILE_FILTERS[number];
  before?: string;
}

export async function searchFiles(sql: Sql, search: FileSearch): Promise<Page<LedgerFile>> {
  const { text, feed, outcome, before = LAST_ID } = search;
  const filters = sql`id < ${before} and ${outcomeFilter(sql, outcome)}`;
  const inFeed = feed ? sql`feed = ${feed}` : sql`true`;
  const newest = (ids: Fragment): Fragment => sql`select id from (${ids}) ids order by id desc limit ${PAGE_SIZE + 1}`;
  const matching = sql`select id from filehub_arrivals where ${filters} and ${inFeed}`;

  function ids(): Fragment {
    if (text) {
      return sql`
        (${newest(sql`${matching} and ${isNamedLike(sql, text)}`)})
        union
        select id from (
          select * from filehub_arrivals where lower(name) ~>=~ lower(${text}) and lower(name) ~<~ (lower(${text}) || chr(1114111))
          order by lower(name) using ~>~ limit ${MAX_OLDER_MATCHES}
        ) beginning_so where ${filters} and ${inFeed}`;
    }
    // The offset makes the planner take the index of open files, and not walk the ledger for the order's sake.
    if (outcome === "waiting" || outcome === "failed") return sql`${matching} offset 0`;
    if (!feed || (outcome && outcome !== "processed")) return matching;
    return sql`
      select id from filehub_arrivals where feed between ${feed} and ${feed} and ${filters}
      order by feed desc, id desc limit ${PAGE_SIZE + 1}`;
  }

  return pageOf(
    await sql<LedgerFile[]>`
      select ${fileColumns(sql)} from filehub_arrivals where id = any (array(${newest(ids())})) order by id desc`,
  );
}

/** Among the latest files, in the name or in a marker's. A Mac writes an accent as a character of its own. */
function isNamedLike(sql: Sql, text: string): Fragment {
  const holds = (names: Fragment): Fragment =>
    sql`strpos(lower(${names}), lower(${text.normalize("NFC")})) + strpos(lower(${names}), lower(${
      text.normalize("NFD")
    })) > 0`;
  return sql`
    id > (select max(id) - ${LATEST_SEARCHED} from filehub_arrivals)
    and ${
    holds(sql`name || case when markers = '[]' then '' else jsonb_path_query_array(markers, '$[*].name')::text end`)
  }`;
}

function outcomeFilter(sql: Sql, outcome: FileSearch["outcome"]): Fragment {
  if (!outcome) return sql`true`;
  if (outcome === "unresolved") return isOpenProblem(sql);
  if (outcome === "processed") return sql`outcome = 'processed'`;
  if (outcome === "rejected") return sql`outcome = 'rejected'`;
  if (outcome === "incomplete") return sql`${isFaulty(sql)} and outcome <> 'rejected'`;
  return sql`closed_at is null and ${shownOutcome(sql)} = ${outcome}`;
}

export interface StoredOrder {
  id: string;
  orderId: string;
  supplier: string;
  date: string;
  total: string;
  currency: string;
  storedAt: Date;
  fileId: string | null;
  fileName: string | null;
}

export interface OrderSearch {
  id?: string;
  text?: string;
  date?: string;
  file?: string;
  before?: string;
}

export async function searchOrders(sql: Sql, search: OrderSearch): Promise<Page<StoredOrder>> {
  const { id, text, date, file, before = LAST_ID } = search;
  const matching = sql`
    select id from orders where id < ${before}
      ${id ? sql`and id = ${id}` : sql``}
      ${date ? sql`and order_date = ${date}::text::date` : sql``}
      ${file ? sql`and arrival_id = ${file}` : sql``}`;
  const ids = text
    ? sql`${matching} and ${amongLatest(sql, "orders", "order_id", text)} union ${matching} and order_id = ${text}`
    : sql`${matching} ${date || file ? sql`offset 0` : sql``}`;
  return pageOf(
    await sql<StoredOrder[]>`
      select id, order_id as "orderId", supplier_code as supplier, order_date::text as date, order_total as total,
        currency, created_at as "storedAt", arrival_id as "fileId",
        (select name from filehub_arrivals where id = arrival_id) as "fileName"
      from orders where id = any (array(select id from (${ids}) ids order by id desc limit ${PAGE_SIZE + 1}))
      order by id desc`,
  );
}

export interface StoredLine {
  /** Its number in the order. */
  id: string;
  sku: string;
  description: string | null;
  quantity: string;
  unitPrice: string;
  total: string;
}

export async function orderLines(sql: Sql, orderId: string, after = "0"): Promise<Page<StoredLine>> {
  return pageOf(
    await sql<StoredLine[]>`
      select line_number::text as id, sku, description, quantity, unit_price as "unitPrice", line_total as total
      from order_lines where order_id = ${orderId} and line_number > ${after}::bigint
      order by line_number limit ${PAGE_SIZE + 1}`,
  );
}

function amongLatest(sql: Sql, table: string, column: string, text: string): Fragment {
  return sql`
    id > (select max(id) - ${LATEST_SEARCHED} from ${sql(table)})
    and strpos(lower(${sql(column)}), lower(${text})) > 0`;
}

function pageOf<Row extends { id: string }>(rows: Row[]): Page<Row> {
  return { rows: rows.slice(0, PAGE_SIZE), next: rows.length > PAGE_SIZE ? rows[PAGE_SIZE - 1].id : undefined };
}
