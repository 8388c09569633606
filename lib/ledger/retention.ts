/** Removes the ledger's old rows. */
import type { Sql } from "../database/database.ts";

const MAX_ROWS_AT_ONCE = 5000;

/** Removes the runs of over a day ago that found nothing to do. It is worded as its index is, so that it applies. */
export async function removeIdleRuns(sql: Sql, job: string): Promise<void> {
  await sql`
    delete from filehub_runs where id = any (array(
      select id from filehub_runs
      where status = 'succeeded' and job <> 'summary' and not result @? '$.files[*] ? (@.outcome != "waiting")'
        and job = ${job} and started_at < now() - interval '1 day'
      order by started_at limit ${MAX_ROWS_AT_ONCE} for update skip locked
    ))`;
}
