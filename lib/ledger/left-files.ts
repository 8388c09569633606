/** What the ledger remembers of files that stay where they were: on a server that we leave alone, or at a URL. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import { isOpenProblem } from "./files.ts";

export interface LeftFile {
  name: string;
  size: number;
  /** Null if its size and time do not prove it unchanged. */
  modifiedMs: number | null;
  sha256: string | null;
}

/** A feed, and what shows whether it is an earlier one under a new name. */
export interface Heir {
  feed: string;
  location: string;
  formerly?: string | false;
  /** A feed that is still in the settings has not been renamed. */
  allFeeds: string[];
}

/**
 * First takes over the files of the feed that `formerly` names or, for a feed that has none, of one on the same folder.
 * Their times hold only for the same folder. Open problems are forgotten, so that they come up under the new name.
 */
export async function leftFiles(sql: Sql, heir: Heir): Promise<Map<string, Omit<LeftFile, "sha256">>> {
  const { feed, location, formerly, allFeeds } = heir;
  const ofSameFolder = sql`(
    select min(feed) from filehub_left_files
    where location = ${location} and feed <> all (${allFeeds}::text[])
      and not exists (select from filehub_left_files where feed = ${feed})
  )`;
  const rows = await sql<LeftFile[]>`
    with former as (
      delete from filehub_left_files
      where feed = ${formerly === undefined ? ofSameFolder : formerly || null} and feed <> all (${allFeeds}::text[])
      returning *
    ), adopted as (
      insert into filehub_left_files (feed, location, name, size, modified_ms, sha256)
      select ${feed}, ${location}, name, size, case when location = ${location} then modified_ms end, sha256
      from former f
      where (f.feed, f.name, f.size) not in (
        select feed, name, size from filehub_arrivals where outcome = 'rejected' and ${isOpenProblem(sql)}
      )
      on conflict do nothing returning name, size, modified_ms
    )
    select name, size::float8, modified_ms::float8 as "modifiedMs"
    from (select name, size, modified_ms from filehub_left_files where feed = ${feed} union all table adopted) files`;
  return new Map(rows.map((row) => [row.name, row]));
}

/** By a file's name: a feed that has left the settings, and that took a file of that name and size. */
export async function formerTakers(
  sql: Sql,
  { allFeeds }: Heir,
  files: Pick<LeftFile, "name" | "size">[],
): Promise<Map<string, string>> {
  if (files.length === 0) return new Map();
  const rows = await sql`
    select name, feed
    from filehub_left_files join jsonb_to_recordset(${asJson(sql, files)}) f (name text, size bigint) using (name, size)
    where feed <> all (${allFeeds}::text[])`;
  return new Map(rows.map(({ name, feed }) => [name, feed]));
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
