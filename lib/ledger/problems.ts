/** A file that was rejected, or had rows left out, is an open problem until it is put right or dismissed. */
import type { Sql } from "../database/database.ts";
import { printable } from "../text.ts";
import { isOpenProblem } from "./files.ts";

/** `resolution` is a sentence for the file's history. Returns how many of the files were open problems. */
export async function resolveProblems(sql: Sql, ids: string[], resolution: string): Promise<number> {
  const { count } = await sql`
    update filehub_arrivals set resolved_at = now(), resolution = ${printable(resolution)}
    where id = any (${ids}::bigint[]) and ${isOpenProblem(sql)}`;
  return count;
}

/**
 * Resolves the problems whose files have come again, under the same name, and were delivered. Where a partner uses one
 * name for every file, tomorrow's makes up for nothing, so only a file that comes within hours counts.
 */
export async function resolveResent(sql: Sql, feeds: string[]): Promise<void> {
  await sql`
    with problems as materialized (
      select id, feed, lower(name) as name, decided_at from filehub_arrivals
      where feed = any (${feeds}::text[]) and ${isOpenProblem(sql)}
    ), delivered as materialized (
      select * from (select distinct feed, name from problems) names, lateral (
        select min(id) as first_id, max(id) as last_id, max(first_seen_at) as last_at
        from (select id, feed, outcome, first_seen_at from filehub_arrivals where lower(name) = names.name offset 0) uploads
        where feed = names.feed and outcome = 'processed'
      ) good
    )
    update filehub_arrivals set resolved_at = now(), resolution = 'A later file of this name was delivered'
    where id = any (array(
      select id from filehub_arrivals where id = any (array(
        select id from problems join delivered using (feed, name)
        where id < last_id and (id <= first_id or last_at < decided_at + interval '12 hours')
      )) for no key update skip locked
    ))`;
}

/**
 * Dismisses a feed's open problems between two of its files, both included, and returns how many there were. The upper
 * end keeps in sight a problem that the operator cannot have seen.
 */
export async function dismissProblems(
  sql: Sql,
  { feed, firstId = "0", lastId }: { feed: string; firstId?: string; lastId: string },
  actor?: string,
): Promise<number> {
  const { count } = await sql`
    with dismissed as (
      update filehub_arrivals set resolved_at = now()
      where feed = ${feed} and id between ${firstId} and ${lastId} and ${isOpenProblem(sql)} returning id
    )
    insert into filehub_actions (arrival_id, action, actor) select id, 'Dismissed', ${actor ?? null} from dismissed`;
  return count;
}

/** Adds a line to the file's history, such as "Retried". */
export async function recordAction(sql: Sql, id: string, action: string, actor?: string): Promise<void> {
  await sql`insert into filehub_actions (arrival_id, action, actor) values (${id}, ${printable(action)}, ${
    actor ?? null
  })`;
}
