/** The ledger's arrivals, from the first sight of a file to its claim. No statement waits for another worker's rows. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import type { Stamp } from "../servers/server.ts";
import type { Run } from "./run.ts";

export interface Marker {
  name: string;
  /** Undefined while the marker is missing. */
  modifiedMs?: number;
  /** Other files wait for the same marker, so it moves with the last of them. */
  isShared?: boolean;
  archivedPath?: string;
}

export interface SeenFile extends Stamp {
  /** Its path under the feed's folder. */
  name: string;
  markers: Marker[];
  /** Why the file is not ready. */
  reason?: string;
}

export interface OpenArrival extends SeenFile {
  id: string;
  unchangedMs: number;
  crashes: number;
  hasFailed: boolean;
  /** A run has claimed it, or it only needs archiving. */
  isTaken: boolean;
  isReleased: boolean;
  isKept: boolean;
  looksUnfinished: boolean;
}

export interface Claim {
  id: string;
  key: string;
  name: string;
  place: string;
  isKept: boolean;
  /** The content that was taken under this name before, if that file was left on the server. */
  leftSha256: string | null;
}

export async function openArrivals(sql: Sql, feed: string): Promise<Map<string, OpenArrival>> {
  const rows = await sql<OpenArrival[]>`
    select id, name, size::float8, modified_ms::float8 as "modifiedMs", markers, reason, crashes,
      extract(epoch from clock_timestamp() - unchanged_since)::float8 * 1000 as "unchangedMs",
      outcome = 'failed' as "hasFailed", claimed_by is not null or decided_at is not null as "isTaken",
      is_released as "isReleased", is_kept as "isKept", looks_unfinished as "looksUnfinished"
    from filehub_arrivals where feed = ${feed} and closed_at is null`;
  return new Map(rows.map((row) => [row.name, row]));
}

/** New files get their ids in the order of their times, so that ids give the order of arrival. */
export async function recordSeen(sql: Sql, feed: string, files: SeenFile[]): Promise<void> {
  if (files.length === 0) return;
  const rows = files.map(({ name, size, modifiedMs, markers, reason }) => ({
    name,
    size,
    modifiedMs,
    markers,
    reason,
  }));
  await sql`
    with seen as (
      select s.*, a.id, (a.size, a.modified_ms) = (s.size, s."modifiedMs") as is_same
      from jsonb_to_recordset(${asJson(sql, rows)})
        s (name text, size bigint, "modifiedMs" bigint, markers jsonb, reason text)
      left join lateral (
        select id, size, modified_ms from filehub_arrivals
        where feed = ${feed} and name = s.name and closed_at is null limit 1
      ) a on true
    ), changed as (
      update filehub_arrivals a
      set size = s.size, modified_ms = s."modifiedMs", markers = s.markers, outcome = 'waiting', reason = s.reason,
        unchanged_since = case when s.is_same then a.unchanged_since else now() end,
        place = case when s.is_same then a.place else nextval(pg_get_serial_sequence('filehub_arrivals', 'id')) end,
        sha256 = case when s.is_same then a.sha256 end,
        is_released = a.is_released and s.is_same, looks_unfinished = a.looks_unfinished and s.is_same
      from seen s
      where a.id = s.id and a.id in (
        select id from filehub_arrivals
        where id in (select id from seen) and claimed_by is null and decided_at is null and not is_kept
        for no key update skip locked
      )
    )
    insert into filehub_arrivals (feed, name, size, modified_ms, markers, reason)
    select ${feed}, name, size, "modifiedMs", markers, reason from seen where id is null order by "modifiedMs", name
    on conflict do nothing`;
}

/** Says why files that are ready were not taken. Fetching one ahead does not count as an attempt at it. */
export async function recordWaiting(run: Run, feed: string, files: { name: string }[], reason: string): Promise<void> {
  await run.database.sql`
    update filehub_arrivals set reason = ${reason}, claimed_by = null, claims = claims - num_nonnulls(claimed_by)
    where feed = ${feed} and name = any (${files.map(({ name }) => name)}::text[]) and closed_at is null
      and outcome = 'waiting' and (claimed_by is null or claimed_by = ${run.id})`;
}

/** Claims those of the files that no other run holds, and that the ledger knows in just this state. */
export async function claim(run: Run, feed: string, files: (Stamp & { name: string })[]): Promise<Map<string, Claim>> {
  const rows = await run.database.sql<Claim[]>`
    update filehub_arrivals claimed set claimed_by = ${run.id}, claims = claims + 1, is_being_read = true
    where id = any (array(
      select a.id
      from unnest(
        ${files.map(({ name }) => name)}::text[],
        ${files.map(({ size }) => size)}::bigint[],
        ${files.map(({ modifiedMs }) => modifiedMs)}::bigint[]
      ) f (name, size, modified_ms)
      cross join lateral (
        select id from filehub_arrivals
        where feed = ${feed} and name = f.name and closed_at is null
          and size = f.size and modified_ms = f.modified_ms and claimed_by is null and decided_at is null
        for no key update skip locked
      ) a
    ))
    returning id, key, name, coalesce(place, id) as place, is_kept as "isKept",
      (select sha256 from filehub_left_files l where l.feed = ${feed} and l.name = claimed.name) as "leftSha256"`;
  return new Map(rows.map((row) => [row.name, row]));
}

/**
 * Ends the rows of files that have gone. A file that no handler can have seen is forgotten: it was a sender's
 * temporary file, or another worker's, seen just before it was archived.
 */
export async function withdraw(sql: Sql, arrivals: { id: string }[], runId?: string): Promise<void> {
  if (arrivals.length === 0) return;
  await sql`
    with gone as (
      select id, claims > ${runId ? 1 : 0} as was_handled from filehub_arrivals
      where id = any (${arrivals.map(({ id }) => id)}::bigint[])
        and decided_at is null and not is_kept and claimed_by is not distinct from ${runId ?? null}::uuid
      for update skip locked
    ), forgotten as (
      delete from filehub_arrivals where id in (select id from gone where not was_handled)
    )
    update filehub_arrivals
    set outcome = 'withdrawn', reason = 'It left the folder before it was delivered', claimed_by = null,
      decided_at = now(), closed_at = now()
    where id in (select id from gone where was_handled)`;
}
