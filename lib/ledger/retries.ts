/** The ledger's part in putting a file back, or in adding one that an operator brings. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import { storedColumns, type StoredFile } from "./archiving.ts";
import type { SeenFile } from "./arrivals.ts";

/** With what keeps it from being retried, if anything does. */
export async function storedFile(
  sql: Sql,
  id: string,
): Promise<(StoredFile & { obstacle: string | null }) | undefined> {
  const [file] = await sql<(StoredFile & { obstacle: string | null })[]>`
    select ${storedColumns(sql)},
      case
        when outcome <> 'rejected' then 'was not rejected, so there is nothing to retry'
        when retried_at is not null then 'has been put back already'
        when closed_at is null then 'has not reached the errors folder yet; try again after the next run'
        when exists (
          select from filehub_arrivals later
          where lower(later.name) = lower(a.name) and later.archived_path = a.archived_path and later.id > a.id
        ) then 'has left the errors folder, and a later upload has its place there'
      end as obstacle
    from filehub_arrivals a where id = ${id}`;
  return file;
}

export async function recordRetried(sql: Sql, id: string): Promise<void> {
  await sql`update filehub_arrivals set retried_at = now() where id = ${id}`;
}

/**
 * Opens a row that waits for nothing, and returns its id. A row that a poll has opened for the same file will do; one
 * for another file of that name makes this return nothing.
 */
export async function recordReleased(
  sql: Sql,
  feed: string,
  { name, size, modifiedMs, markers }: SeenFile,
  place?: string,
): Promise<string | undefined> {
  const [row] = await sql`
    insert into filehub_arrivals as a (feed, name, size, modified_ms, markers, place, is_released)
    values (${feed}, ${name}, ${size}, ${modifiedMs}, ${asJson(sql, markers)}, ${place ?? null}::bigint, true)
    on conflict (feed, name) where closed_at is null do update
    set is_released = true, place = excluded.place, reason = null
    where (a.size, a.modified_ms) = (excluded.size, excluded.modified_ms) and a.decided_at is null and not a.is_kept
    returning id`;
  return row?.id;
}
