/** What the ledger remembers of files that stay where they were: on a server that we leave alone, or at a URL. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import { log } from "../log.ts";

export interface LeftFile {
  name: string;
  size: number;
  /** Null if its size and time do not prove it unchanged. */
  modifiedMs: number | null;
  sha256: string | null;
}

/** A feed that has none takes over those of a feed on the same folder that is no longer among `feeds`. */
export async function leftFiles(
  sql: Sql,
  feed: string,
  location: string,
  feeds: string[],
): Promise<Map<string, Omit<LeftFile, "sha256">>> {
  const rows = await sql<LeftFile[]>`
    with adopted as (
      update filehub_left_files set feed = ${feed}
      where not exists (select from filehub_left_files where feed = ${feed}) and location = ${location}
        and feed = (select min(feed) from filehub_left_files where location = ${location} and feed <> all (${feeds}::text[]))
      returning name, size, modified_ms
    )
    select name, size::float8, modified_ms::float8 as "modifiedMs"
    from (select name, size, modified_ms from filehub_left_files where feed = ${feed} union all table adopted) files`;
  return new Map(rows.map((row) => [row.name, row]));
}

/**
 * For a feed that may have a new name and a new address at once. It learns what a feed that is no longer among `feeds`
 * knew of files with these names and sizes. Each is then downloaded once more, and is taken unless it is the same.
 */
export async function inheritLeft(
  sql: Sql,
  feed: string,
  location: string,
  files: Pick<LeftFile, "name" | "size">[],
  feeds: string[],
): Promise<void> {
  if (files.length === 0) return;
  const { count } = await sql`
    insert into filehub_left_files (feed, location, name, size, sha256)
    select ${feed}, ${location}, name, size, sha256
    from filehub_left_files join jsonb_to_recordset(${asJson(sql, files)}) f (name text, size bigint) using (name, size)
    where feed <> all (${feeds}::text[])
    order by name on conflict do nothing`;
  if (count > 0) log.warn("Files that a former feed has taken are not taken again", { feed, files: count });
}

export async function recordLeft(sql: Sql, feed: string, location: string, files: LeftFile[]): Promise<void> {
  if (files.length === 0) return;
  await sql`
    insert into filehub_left_files (feed, location, name, size, modified_ms, sha256)
    select ${feed}, ${location}, f.*
    from jsonb_to_recordset(${asJson(sql, files)}) f (name text, size bigint, "modifiedMs" bigint, sha256 text)
    order by name
    on conflict (feed, name) do update
    set location = excluded.location, size = excluded.size, modified_ms = excluded.modified_ms, sha256 = excluded.sha256`;
}

export async function forgetLeft(sql: Sql, feed: string, name: string): Promise<void> {
  await sql`delete from filehub_left_files where feed = ${feed} and name = ${name}`;
}

/** Whether this is what a URL's feed last delivered, or what it rejected since and was not told to retry. */
export async function isLatestContent(sql: Sql, feed: string, sha256: string): Promise<boolean> {
  const { count } = await sql`
    select from (
      (select * from filehub_arrivals where feed = ${feed} and outcome = 'processed' and not is_released order by id desc limit 1)
      union all
      (select * from filehub_arrivals where feed = ${feed} and outcome in ('processed', 'rejected') and not is_released order by id desc limit 1)
    ) latest
    where sha256 = ${sha256} and retried_at is null`;
  return count > 0;
}
