/** Judges a feed against its `expect` times. */
import { Cron } from "croner";

/** How far into the next interval a file still counts as the late one for a time that was missed. */
const CATCH_UP_SHARE = 1 / 4;

export interface Due {
  nextDueAt?: Date;
  /** The latest due time, if no file has come for it. */
  missedAt?: Date;
}

/** `lastArrival` gives the time of the feed's latest file up to a moment. */
export async function dueTimes(
  expect: string,
  timezone: string,
  lastArrival: (until: Date) => Promise<Date | undefined>,
  now: Date = new Date(),
): Promise<Due> {
  const cron = new Cron(expect, { timezone });
  const [due, previous = new Date(0), earlier = new Date(0)] = cron.previousRuns(3, now);
  const nextDueAt = cron.nextRun(now) ?? undefined;
  const last = await lastArrival(now);
  if (!last || last <= previous) return { nextDueAt, missedAt: due };
  // Monday's file, ten minutes late, must not hide that Tuesday's never came.
  const mayBeCatchUp = +last - +previous < (+due - +previous) * CATCH_UP_SHARE;
  const before = mayBeCatchUp && await lastArrival(previous);
  return { nextDueAt, missedAt: before && before <= earlier ? due : undefined };
}
