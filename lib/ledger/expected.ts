/** Judges a feed against its `expect` times. */
import { Cron } from "croner";

/** How far into the next interval a file still belongs to the time before, as a late one or a correction. */
const CATCH_UP_SHARE = 1 / 4;

export interface Due {
  nextDueAt?: Date;
  /** The latest due time, if no file has come for it. */
  missedAt?: Date;
}

export function dueTimes(expect: string, timezone: string, lastArrival?: Date, now: Date = new Date()): Due {
  const cron = new Cron(expect, { timezone });
  const [due, previous = new Date(0)] = cron.previousRuns(2, now);
  // Monday's file, ten minutes late, must not hide that Tuesday's never came.
  const hasCome = lastArrival && +lastArrival - +previous >= (+due - +previous) * CATCH_UP_SHARE;
  return { nextDueAt: cron.nextRun(now) ?? undefined, missedAt: hasCome ? undefined : due };
}
