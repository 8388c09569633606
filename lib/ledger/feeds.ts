/** The state of each feed, as the page, `status`, the metrics and the daily summary tell it. */
import type { Sql } from "../database/database.ts";
import { feedKeys } from "../settings/feed.ts";
import { FILE_JOBS, type FileJobName, type Settings } from "../settings/settings.ts";
import { type Due, dueTimes } from "./expected.ts";
import { fileColumns, heldUpFiles, isFaulty, type LedgerFile, noteOn, shownOutcome } from "./files.ts";
import { localTime } from "../text.ts";

/** Worst first. A feed is `new` until its first poll. */
const STATES = ["failing", "late", "rejected", "incomplete", "stuck", "new", "ok"] as const;
const STUCK_MS = 60 * 60 * 1000;
const MAX_HELD_UP_LISTED = 10;
const LATEST_FAULTY_READ = 500;

interface FeedFacts extends Due {
  name: string;
  job: FileJobName;
  lastPolledAt: Date | null;
  lastSuccessAt: Date | null;
  /** Why the latest poll failed. */
  error: string | null;
  lastFile?: LedgerFile;
  /** A recent file that was rejected or had rows left out, and that nothing has made up for. */
  faultyFile?: LedgerFile;
  waiting: number;
  failed: number;
  /** The first few of the files that wait or fail. */
  heldUp: LedgerFile[];
}

export interface FeedStatus extends FeedFacts {
  state: typeof STATES[number];
  /** What is wrong, in a sentence. */
  problem?: string;
}

/** Every feed in the settings, the worst first. */
export async function feedStatuses(sql: Sql, settings: Settings): Promise<FeedStatus[]> {
  const [faulty, ...feeds] = await Promise.all([
    recentlyFaulty(sql),
    ...FILE_JOBS.flatMap((job) => settings.feedNames(job).map((name) => factsOf(sql, settings, job, name))),
  ]);
  return feeds.map((feed) => ({ ...feed, faultyFile: faulty.find((file) => file.feed === feed.name) }))
    .map((feed) => ({ ...feed, ...verdictOn(feed, settings.timezone) }))
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || a.name.localeCompare(b.name));
}

export function lateness(missedAt: Date, timezone: string): string {
  return `No file has come for ${localTime(missedAt, timezone)}`;
}

async function factsOf(sql: Sql, settings: Settings, job: FileJobName, name: string): Promise<FeedFacts> {
  const [[poll], lastFile] = await Promise.all([
    sql<Pick<FeedFacts, "lastPolledAt" | "lastSuccessAt" | "error" | "waiting" | "failed">[]>`
      select last_polled_at as "lastPolledAt", last_success_at as "lastSuccessAt", error, waiting, failed
      from (
        select count(*) filter (where ${shownOutcome(sql)} = 'waiting')::int as waiting,
          count(*) filter (where ${shownOutcome(sql)} = 'failed')::int as failed
        from filehub_arrivals where feed = ${name} and closed_at is null
      ) counts left join filehub_feeds on name = ${name}`,
    latestFile(sql, name),
  ]);
  const heldUp = poll.waiting + poll.failed > 0 ? await heldUpFiles(sql, name, MAX_HELD_UP_LISTED) : [];
  // Only this key is read, so that the summary needs none of the other jobs' secrets.
  const expect = settings.read(feedKeys.expect, job, name, "expect");
  const due = expect ? dueTimes(expect, settings.timezone, lastFile?.firstSeenAt) : {};
  return { name, job, ...poll, lastFile, heldUp, ...due };
}

/** The latest file that arrived in full. */
async function latestFile(sql: Sql, feed: string): Promise<LedgerFile | undefined> {
  // With `feed =`, the planner may walk the whole ledger backwards in search of a quiet feed's last file.
  const [file] = await sql<LedgerFile[]>`
    select ${fileColumns(sql)} from filehub_arrivals
    where feed between ${feed} and ${feed} and ${shownOutcome(sql)} not in ('waiting', 'withdrawn')
    order by feed desc, id desc limit 1`;
  return file;
}

/** For each feed, the latest faulty file of the past day that was neither retried nor followed by one of its name. */
async function recentlyFaulty(sql: Sql): Promise<LedgerFile[]> {
  return await sql<LedgerFile[]>`
    select distinct on (feed) ${fileColumns(sql)}
    from (select * from filehub_arrivals where ${isFaulty(sql)} order by id desc limit ${LATEST_FAULTY_READ}) faulty
    where decided_at > now() - interval '1 day' and retried_at is null and not exists (
      select from (select id, feed, outcome from filehub_arrivals where lower(name) = lower(faulty.name) offset 0) later
      where later.id > faulty.id and later.feed = faulty.feed and later.outcome = 'processed'
    )
    order by feed, id desc`;
}

function verdictOn(feed: FeedFacts, timezone: string): Pick<FeedStatus, "state" | "problem"> {
  const { error, missedAt, lastFile, heldUp: [held] } = feed;
  const about = (file: LedgerFile): string => `${file.name}: ${noteOn(file)}`;
  if (held?.outcome === "failed") return { state: "failing", problem: about(held) };
  if (error) return { state: "failing", problem: error };
  if (missedAt) return { state: "late", problem: lateness(missedAt, timezone) };
  const faulty = lastFile?.outcome === "rejected" && !lastFile.retriedAt ? lastFile : feed.faultyFile;
  if (faulty) return { state: faulty.outcome === "rejected" ? "rejected" : "incomplete", problem: about(faulty) };
  if (held && Date.now() - +held.firstSeenAt > STUCK_MS) return { state: "stuck", problem: about(held) };
  return { state: feed.lastPolledAt ? "ok" : "new" };
}
