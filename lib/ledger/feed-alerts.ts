/** A feed that is late or failing makes one event, and one more when it recovers. */
import type { Database } from "../database/database.ts";
import type { Settings } from "../settings/settings.ts";
import { recordEvents } from "./events.ts";
import { lateness, statusOf, type TimedFeed, timedFeeds } from "./feeds.ts";

/** For this long, a file that has been seen but is not ready may still be the one that is due. */
const UPLOAD_MS = 10 * 60 * 1000;
const FRESH_POLL_MS = 60 * 1000;

/** It judges every job's feeds, so that any job can tell that another has stopped. */
export async function recordFeedAlerts({ sql }: Database, settings: Settings): Promise<void> {
  for (const feed of await timedFeeds(sql, settings)) {
    const trouble = troubleOf(feed);
    if (trouble === feed.alerted) continue;
    const reason = trouble === "failing"
      ? (await statusOf(sql, settings, feed)).problem
      : trouble && lateness(feed.missedAt!, settings.timezone);
    await sql.begin(async (transaction) => {
      // Of several processes that have seen the same change, one finds the row as they saw it.
      const { count } = await transaction`
        update filehub_feeds set alerted = ${trouble}
        where name = any (array(
          select name from filehub_feeds
          where name = ${feed.name} and alerted is not distinct from ${feed.alerted}::text for update skip locked
        ))`;
      if (count === 0) return;
      const data = trouble ? { feed: feed.name, reason } : { feed: feed.name, was: feed.alerted };
      const type = `feed.${trouble ?? "recovered"}` as const;
      await recordEvents(transaction, feed.name, [{ type, data }]);
    });
  }
}

function troubleOf(feed: TimedFeed): TimedFeed["alerted"] {
  const { alerted, missedAt, lastPolledAt, lastSeenAt } = feed;
  if (!lastPolledAt) return null;
  if (feed.error || feed.failed > 0 || feed.isStale) return "failing";
  // A run that is under way has not shown yet that it will end better than the last.
  if (alerted === "failing" && feed.isJobRunning && Date.now() - +lastPolledAt > FRESH_POLL_MS) return alerted;
  if (!missedAt) return null;
  // Until a poll has looked, the file may be lying there.
  const mayHaveCome = lastPolledAt < missedAt || (lastSeenAt && Date.now() - +lastSeenAt < UPLOAD_MS);
  return mayHaveCome && alerted !== "late" ? null : "late";
}
