import type { Sql } from "../database/database.ts";

/** Records how far the feed's server is ahead of us, and returns the measurement before this one. */
export async function swapClockOffset(sql: Sql, feed: string, offsetMs: number): Promise<number | undefined> {
  const [earlier] = await sql`
    with recorded as (
      insert into filehub_clocks values (${feed}, ${offsetMs}) on conflict (feed) do update set offset_ms = ${offsetMs}
    )
    select offset_ms from filehub_clocks where feed = ${feed}`;
  return earlier?.offset_ms;
}
