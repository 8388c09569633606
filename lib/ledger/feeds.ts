/** The state of each feed, as the page, `status`, the metrics, the alerts and the daily summary tell it. */
import { Cron } from "croner";
import * as v from "valibot";
import type { Sql } from "../database/database.ts";
import { feedKeys } from "../settings/feed.ts";
import { FILE_JOBS, type FileJobName, type Settings } from "../settings/settings.ts";
import { cron } from "../settings/values.ts";
import { localTime } from "../text.ts";
import { type Due, dueTimes } from "./expected.ts";
import { type FeedFacts, feedFacts, latestFile, latestProblem } from "./feed-facts.ts";
import { heldUpFiles, type LedgerFile, noteOn } from "./files.ts";

/** Worst first. A feed is `new` until its first poll. */
const STATES = ["failing", "stale", "late", "rejected", "incomplete", "stuck", "new", "ok"] as const;
const HOUR_MS = 60 * 60 * 1000;
/** With no `[schedule]` to go by, a job may rest over a weekend. */
const MAX_REST_MS = 72 * HOUR_MS;
const MAX_HELD_UP_LISTED = 10;

export interface TimedFeed extends FeedFacts, Due {
  job: FileJobName;
  /** Its job should have polled it again by now. */
  isStale: boolean;
}

interface FeedDetails extends TimedFeed {
  lastFile?: LedgerFile;
  /** The latest of its open problems, a rejection before all others. */
  faultyFile?: LedgerFile;
  /** The first few of the files that wait or fail. */
  heldUp: LedgerFile[];
}

export interface FeedStatus extends FeedDetails {
  state: typeof STATES[number];
  /** What is wrong, in a sentence. */
  problem?: string;
}

/** Every feed in the settings, the worst first. */
export async function feedStatuses(sql: Sql, settings: Settings): Promise<FeedStatus[]> {
  const feeds = await Promise.all((await timedFeeds(sql, settings)).map((feed) => statusOf(sql, settings, feed)));
  return feeds.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || a.name.localeCompare(b.name));
}

/** Every feed in the settings, held against the clock. It takes one query. */
export async function timedFeeds(sql: Sql, settings: Settings): Promise<TimedFeed[]> {
  const feeds = FILE_JOBS.flatMap((job) => settings.feedNames(job).map((name) => ({ name, job })));
  return (await feedFacts(sql, feeds)).map((facts, index) => {
    const { name, job } = feeds[index];
    // Only this key is read, so that no command needs the other jobs' secrets. A wrong value fails the feed's own job.
    const expect = settings.read(v.fallback(feedKeys.expect, undefined), job, name, "expect");
    const due = expect ? dueTimes(expect, settings.timezone, facts.lastSentAt ?? undefined) : {};
    if (due.missedAt && facts.excusedUntil && due.missedAt <= facts.excusedUntil) due.missedAt = undefined;
    return { ...facts, job, ...due, isStale: isStale(settings, job, facts, expect) };
  });
}

export async function statusOf(sql: Sql, settings: Settings, feed: TimedFeed): Promise<FeedStatus> {
  const [lastFile, faultyFile, heldUp] = await Promise.all([
    latestFile(sql, feed.name),
    feed.rejected + feed.incomplete > 0 ? latestProblem(sql, feed.name) : undefined,
    feed.waiting + feed.failed > 0 ? heldUpFiles(sql, feed.name, MAX_HELD_UP_LISTED) : [],
  ]);
  const details = { ...feed, lastFile, faultyFile, heldUp };
  return { ...details, ...verdictOn(details, settings.timezone) };
}

export function lateness(missedAt: Date, timezone: string): string {
  return `No file has come for ${localTime(missedAt, timezone)}`;
}

function isStale(
  settings: Settings,
  job: FileJobName,
  { lastPolledAt, isJobRunning }: FeedFacts,
  expect?: string,
): boolean {
  if (!lastPolledAt || isJobRunning) return false;
  const nextAfterPoll = (pattern: string): number =>
    Number(new Cron(pattern, { timezone: settings.timezone }).nextRun(lastPolledAt) ?? Infinity);
  const schedule = settings.read(v.fallback(v.optional(cron), undefined), "schedule", job);
  if (schedule) return Date.now() > nextAfterPoll(schedule) + HOUR_MS;
  return Date.now() > Math.max(+lastPolledAt + MAX_REST_MS, expect ? nextAfterPoll(expect) + 24 * HOUR_MS : 0);
}

function verdictOn(feed: FeedDetails, timezone: string): Pick<FeedStatus, "state" | "problem"> {
  const { error, missedAt, faultyFile, lastPolledAt, heldUp: [held] } = feed;
  const about = (file: LedgerFile): string => `${file.name}: ${noteOn(file)}`;
  if (held?.outcome === "failed") return { state: "failing", problem: about(held) };
  if (error) return { state: "failing", problem: error };
  if (feed.isStale) {
    return {
      state: "stale",
      problem: `The job ${feed.job} has not polled it since ${localTime(lastPolledAt!, timezone)}`,
    };
  }
  if (missedAt) return { state: "late", problem: lateness(missedAt, timezone) };
  if (faultyFile) return { state: feed.rejected > 0 ? "rejected" : "incomplete", problem: about(faultyFile) };
  if (held && Date.now() - +held.firstSeenAt > HOUR_MS) return { state: "stuck", problem: about(held) };
  return { state: lastPolledAt ? "ok" : "new" };
}
