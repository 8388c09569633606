/** Corrections that need an operator: holding them, and approving them. */
import { hash } from "node:crypto";
import type { Sql } from "../database/database.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import { printable } from "../text.ts";
import { type Correction, wasCorrected, withdrawnBy } from "./corrections.ts";
import type { History } from "./history.ts";
import { correctionsHeld, describeCorrection } from "./correction-report.ts";
import type { Timesheet } from "./timesheet.ts";

/** What a quarantined file would change, a line for each row, unless it was quarantined for another reason. */
export async function heldCorrections(sql: Sql, arrivalId: string): Promise<string[] | undefined> {
  const [held] = await sql`select differences from filehub_timesheet_corrections where arrival_id = ${arrivalId}`;
  return held?.differences.split("\n");
}

/**
 * Allows exactly what `heldCorrections` lists, when the same file is next taken. Retry the file afterwards. Returns
 * false if it has no corrections.
 */
export async function approveCorrections(sql: Sql, arrivalId: string): Promise<boolean> {
  const { count } = await sql`
    update filehub_timesheet_corrections set approved_at = now() where arrival_id = ${arrivalId}`;
  return count > 0;
}

/** Throws a `Rejection` unless the feed or an operator allows these corrections. Returns their digest. */
export async function assertAllowed(
  sql: Sql,
  file: IncomingFile,
  timesheet: Timesheet,
  corrections: Correction[],
  history: History,
): Promise<string> {
  const { feed } = timesheet.rules;
  const digest = digestOf(corrections, history);
  const unsound = new Set(timesheet.withheld.map(({ contractor }) => contractor));

  /** Why even a feed that publishes corrections must ask. */
  function doubtOf(correction: Correction): string | undefined {
    const { row, earlier, isUnclear } = correction;
    if (earlier.some(({ publication }) => publication.feed !== feed.name)) return "it came through another feed";
    if (wasCorrected(row, history)) return "this would undo a correction";
    if (earlier.some(({ publication: { place } }) => BigInt(place ?? 0) > BigInt(file.place))) {
      return "that file came after this one";
    }
    if (isUnclear || (withdrawnBy(correction).length > 0 && unsound.has(row.contractor))) {
      return "it is not clear that this is the same work";
    }
  }

  const doubted = corrections.map((correction) => ({ ...correction, doubt: doubtOf(correction) }))
    .sort((a, b) => Number(!a.doubt) - Number(!b.doubt));
  if (feed.corrections === "publish" && !doubted[0].doubt) return digest;
  const approvals = await sql`
    select from filehub_timesheet_corrections
    where feed = ${feed.name} and digest = ${digest} and sha256 = ${file.sha256} and approved_at is not null`;
  if (approvals.length > 0) return digest;
  const differences = printable(doubted.map((correction) => describeCorrection(correction)).join("\n"));
  await sql`
    insert into filehub_timesheet_corrections (arrival_id, feed, sha256, digest, differences)
    values (${file.id}, ${feed.name}, ${file.sha256}, ${digest}, ${differences})
    on conflict (arrival_id) do update
    set sha256 = excluded.sha256, digest = excluded.digest, differences = excluded.differences, approved_at = null`;
  throw correctionsHeld(doubted, feed.name);
}

/** It covers the revisions that are changed, so an approval lapses once it is used, or once those rows change. */
function digestOf(corrections: Correction[], history: History): string {
  const changes = corrections.map(({ row, kind, earlier }) => {
    const before = earlier.map(({ date, site, revision }) => [date, site, revision]);
    return JSON.stringify([kind, row.contractor, row.date, row.site, row.hours, history.latest(row)?.revision, before]);
  });
  return hash("sha256", changes.sort().join());
}
