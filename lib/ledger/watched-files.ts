/** Archived files are looked at again, ever less often, in case their uploads have gone on. */
import { type Feed, patienceOf } from "../settings/feed.ts";
import { storedColumns, type StoredFile } from "./archiving.ts";
import type { Run } from "./run.ts";

/** Far longer than any sender holds a file open. */
const MAX_AGE_SECONDS = 400 * 86_400;
const GROWTH = 4;

/**
 * The delivered files that have reached one of the ages for a look since the last poll that had no fault. Those of a
 * feed that has left the settings are included, since it may have been renamed.
 */
export function dueForAnotherLook({ database: { sql }, job, settings }: Run, feed: Feed): Promise<StoredFile[]> {
  const allFeeds = settings.allFeedNames();
  const ages: number[] = [];
  for (let age = patienceOf(feed); age < MAX_AGE_SECONDS; age *= GROWTH) ages.push(age);
  // With no marker, a paused upload is likely enough for a look at each poll until the first age.
  const youngest = feed.marker ? ages : ages.map((age, index) => index === 0 ? 0 : age);
  return sql<StoredFile[]>`
    with poll as (
      select coalesce(max(last_success_at), now()) as ended_at from filehub_feeds where name = ${feed.name}
    ), last as (
      -- A poll looks as it begins.
      select coalesce((select max(started_at) from filehub_runs where job = ${job} and started_at <= ended_at
        and started_at > ended_at - interval '1 day'), ended_at) as look
      from poll
    )
    select distinct on (archived_path) files.*
    from last, unnest(${ages}::float8[], ${youngest}::float8[]) ages (age, youngest), lateral (
      select ${storedColumns(sql)}, archived_path from filehub_arrivals
      where closed_at > look - make_interval(secs => age) and closed_at <= now() - make_interval(secs => youngest)
        and outcome = 'processed' and archived_path is not null
        and (feed = ${feed.name} or feed <> all (${allFeeds}::text[]) and starts_with(archived_path, ${feed.processed}))
      offset 0
    ) files
    order by archived_path, id desc`;
}
