/** Which faulty files a daily summary has told of. */
import type { Sql } from "../database/database.ts";
import { isOpenProblem } from "./files.ts";

/** The open problems that the day's summary has shown, and `withNews`, those that none has. Newest first. */
export async function filesToReport(sql: Sql, day: string, withNews: boolean): Promise<string[]> {
  const rows = await sql`
    select id from filehub_arrivals
    where ${isOpenProblem(sql)} and closed_at is not null
      and (reported_on = ${day}::text::date or (reported_on is null and ${withNews}))
    order by id desc`;
  return rows.map(({ id }) => id);
}

export async function recordReported(sql: Sql, day: string, fileIds: string[]): Promise<void> {
  await sql`
    update filehub_arrivals set reported_on = ${day}::text::date
    where id = any (${fileIds}::bigint[]) and reported_on is null`;
}
