/** The ledger's arrivals, from their outcome until they are archived and closed. */
import type { Stamp } from "../servers/server.ts";
import { asJson } from "../database/json.ts";
import type { Marker } from "./candidates.ts";
import type { Run } from "../ledger/run.ts";
import type { Poll } from "./poll.ts";

export interface DecidedFile extends Stamp {
  id: string;
  name: string;
  /** Null for a file that was too large to download. */
  sha256: string | null;
  outcome: "processed" | "rejected";
  reason: string;
  report: string | null;
  markers: Marker[];
  /** Recorded before the move, so that a later run knows where to look. */
  archivedPath: string | null;
  /** Another file of this name is on its way to an archive, perhaps the same one. */
  hasRival: boolean;
}

/** Claims the files that an earlier run decided on but did not get into the archive. */
export async function claimUnarchived({ run, feed }: Poll): Promise<string[]> {
  const rows = await run.database.sql`
    update filehub_arrivals set claimed_by = ${run.id}
    where id = any (array(
      select id from filehub_arrivals
      where feed = ${feed.name} and closed_at is null and decided_at is not null and claimed_by is null
      for no key update skip locked
    ))
    returning id`;
  return rows.map(({ id }) => id);
}

/** Those of the arrivals that this run holds and that have an outcome. */
export async function decidedFiles(run: Run, ids: string[]): Promise<DecidedFile[]> {
  if (ids.length === 0) return [];
  return await run.database.sql<DecidedFile[]>`
    select id, name, size::float8, modified_ms::float8 as "modifiedMs", sha256, outcome, reason, report, markers,
      archived_path as "archivedPath",
      lower(name) in (
        select lower(name) from filehub_arrivals where closed_at is null and decided_at is not null
        group by 1 having count(*) > 1
      ) as "hasRival"
    from filehub_arrivals
    where id = any (${ids}::bigint[]) and claimed_by = ${run.id} and decided_at is not null
    order by modified_ms, name`;
}

/** The markers that the feed's undecided files wait for. */
export async function markersInUse({ run, feed }: Poll): Promise<Set<string>> {
  const rows = await run.database.sql`
    select distinct marker ->> 'name' as name from filehub_arrivals, jsonb_array_elements(markers) marker
    where feed = ${feed.name} and closed_at is null and decided_at is null`;
  return new Set(rows.map(({ name }) => name));
}

/** Records where the files and their markers are about to go, and returns the ids of those that are still held. */
export async function recordDestinations(run: Run, files: DecidedFile[]): Promise<Set<string>> {
  const { sql } = run.database;
  const destinations = files.map(({ id, archivedPath, markers }) => ({ id, archivedPath, markers }));
  const rows = await sql`
    update filehub_arrivals a set archived_path = f."archivedPath", markers = f.markers
    from jsonb_to_recordset(${asJson(sql, destinations)}) f (id bigint, "archivedPath" text, markers jsonb)
    where a.id = f.id and a.id = any (${files.map(({ id }) => id)}::bigint[]) and a.claimed_by = ${run.id}
    returning a.id`;
  return new Set(rows.map(({ id }) => id));
}

/** Ends the arrivals, and reports their outcomes. One with no `archivedPath` has no copy in any archive. */
export async function close({ run, result, feed }: Poll, files: DecidedFile[]): Promise<void> {
  if (files.length === 0) return;
  const withoutCopy = files.filter((file) => !file.archivedPath).map(({ id }) => id);
  const rows = await run.database.sql`
    with closed as (
      update filehub_arrivals
      set closed_at = now(), claimed_by = null, archive_error = null, kept_copy = null,
        archived_path = case when id <> all (${withoutCopy}::bigint[]) then archived_path end
      where id = any (${files.map(({ id }) => id)}::bigint[]) and claimed_by = ${run.id}
      returning id, outcome
    ), counted as (
      insert into filehub_daily_counts as counts (feed, day, outcome, files)
      select ${feed.name}, ${Temporal.Now.plainDateISO(run.settings.timezone).toString()}::text::date, outcome, count(*)
      from closed group by outcome order by outcome
      on conflict (feed, day, outcome) do update set files = counts.files + excluded.files
    )
    select id from closed`;
  const closed = new Set(rows.map(({ id }) => id));
  for (const { name, outcome, reason } of files.filter(({ id }) => closed.has(id))) {
    result.addFile({ feed: feed.name, name, outcome, [outcome === "processed" ? "summary" : "reason"]: reason });
  }
}

/** Leaves the move for the next run. */
export async function recordArchiveError(run: Run, id: string, reason: string, copy?: Uint8Array): Promise<void> {
  await run.database.sql`
    update filehub_arrivals
    set claimed_by = null, archive_error = ${reason}, kept_copy = coalesce(kept_copy, ${copy ?? null}::bytea)
    where id = ${id} and claimed_by = ${run.id}`;
}

export async function keptCopy(run: Run, id: string): Promise<Uint8Array | undefined> {
  const [row] = await run.database.sql`select kept_copy from filehub_arrivals where id = ${id}`;
  return row?.kept_copy ?? undefined;
}
