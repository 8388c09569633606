/** Judges a feed against its `expect` times. */
import { Cron } from "croner";

/**
 * For how long after a due time a file still belongs to it, as a late one or a correction. It is a share of the usual
 * interval, not of the actual one, so that Friday evening's file counts for Monday.
 */
const CATCH_UP_SHARE = 1 / 4;
const DUE_TIMES_COMPARED = 8;

export interface Due {
  nextDueAt?: Date;
  /** The latest due time, if no file has come for it. */
  missedAt?: Date;
}

export function dueTimes(expect: string, timezone: string, lastArrival?: Date, now: Date = new Date()): Due {
  const cron = new Cron(expect, { timezone });
  const times = cron.previousRuns(DUE_TIMES_COMPARED, now);
  const [due, previous = new Date(0)] = times;
  const usualInterval = Math.min(+due - +previous, ...times.slice(1).map((time, index) => +times[index] - +time));
  // Monday's file, ten minutes late, must not hide that Tuesday's never came.
  const hasCome = lastArrival && +lastArrival - +previous >= usualInterval * CATCH_UP_SHARE;
  return { nextDueAt: cron.nextRun(now) ?? undefined, missedAt: hasCome ? undefined : due };
}
