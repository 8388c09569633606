/** The ledger's arrivals, from the first sight of a file to its outcome. No statement waits for another worker's rows. */
import type { Sql } from "../database/database.ts";
import type { Stamp } from "../servers/server.ts";
import type { Marker } from "../loop/candidates.ts";
import type { Run } from "./run.ts";
import type { Outcome } from "./run-result.ts";
import { asJson } from "../database/json.ts";

export interface Sighting extends Stamp {
  name: string;
  markers: Marker[];
  /** Why the file is not ready. */
  reason?: string;
}

export interface OpenArrival extends Sighting {
  id: string;
  unchangedMs: number;
  crashes: number;
  /** A run has claimed it, or it only needs archiving. */
  isTaken: boolean;
}

export interface Claim {
  id: string;
  key: string;
  name: string;
}

/** What became of a claimed file that was not delivered. */
export interface Setback {
  id: string;
  outcome: Exclude<Outcome, "processed">;
  reason: string;
  report?: string;
  sha256?: string;
}

export async function openArrivals(sql: Sql, feed: string): Promise<Map<string, OpenArrival>> {
  const rows = await sql<OpenArrival[]>`
    select id, name, size::float8, modified_ms::float8 as "modifiedMs", markers, reason, crashes,
      extract(epoch from clock_timestamp() - unchanged_since)::float8 * 1000 as "unchangedMs",
      claimed_by is not null or decided_at is not null as "isTaken"
    from filehub_arrivals where feed = ${feed} and closed_at is null`;
  return new Map(rows.map((row) => [row.name, row]));
}

export async function recordSightings(sql: Sql, feed: string, sightings: Sighting[]): Promise<void> {
  if (sightings.length === 0) return;
  const rows = sightings.map(({ name, size, modifiedMs, markers, reason }) => ({
    name,
    size,
    modifiedMs,
    markers,
    reason,
  }));
  await sql`
    with seen as (
      select s.*, (select id from filehub_arrivals where feed = ${feed} and name = s.name and closed_at is null)
      from jsonb_to_recordset(${asJson(sql, rows)})
        s (name text, size bigint, "modifiedMs" bigint, markers jsonb, reason text)
    ), changed as (
      update filehub_arrivals a
      set size = s.size, modified_ms = s."modifiedMs", markers = s.markers, outcome = 'waiting', reason = s.reason,
        unchanged_since = case when (a.size, a.modified_ms) = (s.size, s."modifiedMs") then a.unchanged_since else now() end
      from seen s
      where a.id = s.id and a.id in (
        select id from filehub_arrivals
        where id in (select id from seen) and claimed_by is null and decided_at is null
        for no key update skip locked
      )
    )
    insert into filehub_arrivals (feed, name, size, modified_ms, markers, reason)
    select ${feed}, name, size, "modifiedMs", markers, reason from seen where id is null order by name
    on conflict do nothing`;
}

/** Claims those of the files that no other run holds, and that the ledger knows in just this state. */
export async function claim(run: Run, feed: string, files: (Stamp & { name: string })[]): Promise<Map<string, Claim>> {
  const rows = await run.database.sql<Claim[]>`
    update filehub_arrivals set claimed_by = ${run.id}, claims = claims + 1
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
    returning id, key, name`;
  return new Map(rows.map((row) => [row.name, row]));
}

/**
 * Returns the ids that it recorded. It leaves out a file that turns out to have been delivered after all, as when the
 * answer to a commit was lost. A rejected file stays claimed until it is archived.
 */
export async function recordSetbacks(run: Run, setbacks: Setback[]): Promise<Set<string>> {
  if (setbacks.length === 0) return new Set();
  const { sql } = run.database;
  const rows = await sql`
    update filehub_arrivals a
    set outcome = s.outcome, reason = s.reason, report = s.report, sha256 = s.sha256,
      decided_at = case when s.outcome = 'rejected' then clock_timestamp() end,
      claimed_by = case when s.outcome = 'rejected' then a.claimed_by end
    from jsonb_to_recordset(${asJson(sql, setbacks)}) s (id bigint, outcome text, reason text, report text, sha256 text)
    where a.id = s.id and a.id = any (${setbacks.map(({ id }) => id)}::bigint[])
      and a.claimed_by = ${run.id} and a.decided_at is null
    returning a.id`;
  return new Set(rows.map(({ id }) => id));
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
        and decided_at is null and claimed_by is not distinct from ${runId ?? null}::uuid
      for update skip locked
    ), forgotten as (
      delete from filehub_arrivals where id in (select id from gone where not was_handled)
    )
    update filehub_arrivals
    set outcome = 'withdrawn', reason = 'It left the folder before it was delivered', claimed_by = null,
      decided_at = now(), closed_at = now()
    where id in (select id from gone where was_handled)`;
}
