import type { Outcome } from "./run-result.ts";
import type { Run } from "./run.ts";

/** What became of a claimed file that was not delivered. */
export interface Undelivered {
  id: string;
  outcome: Exclude<Outcome, "processed">;
  reason: string;
  /** For the partner. */
  report?: string;
  sha256?: string | null;
  looksUnfinished?: boolean;
}

/**
 * Returns false for a file that turns out to have been delivered after all, as when the answer to a commit was lost. A
 * rejected file stays claimed until it is archived.
 */
export async function recordUndelivered(run: Run, file: Undelivered): Promise<boolean> {
  const isRejected = file.outcome === "rejected";
  const { count } = await run.database.sql`
    update filehub_arrivals
    set outcome = ${file.outcome}, reason = ${file.reason}, report = ${file.report ?? null},
      sha256 = coalesce(${file.sha256 ?? null}, sha256), looks_unfinished = ${file.looksUnfinished ?? false},
      decided_at = case when ${isRejected} then clock_timestamp() end,
      claimed_by = case when ${isRejected} then claimed_by end
    where id = ${file.id} and claimed_by = ${run.id} and decided_at is null`;
  return count > 0;
}
