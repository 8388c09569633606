/** One pass over a job's feeds. They are polled side by side, so that a slow or dead one holds up no other. */
import pLimit from "p-limit";
import pMap from "p-map";
import { claimUnarchived } from "../ledger/archiving.ts";
import { type OpenArrival, openArrivals } from "../ledger/arrivals.ts";
import { recordPolls } from "../ledger/polls.ts";
import type { RunResult } from "../ledger/run-result.ts";
import type { Run } from "../ledger/run.ts";
import { log } from "../log.ts";
import type { Feed } from "../settings/feed.ts";
import type { ReadyFile } from "../sources/source.ts";
import type { Sources } from "../sources/sources.ts";
import type { FeedPoll } from "./feed-poll.ts";
import { finishFiles } from "./finish.ts";
import type { FileJob } from "./job.ts";
import { Taker } from "./take.ts";

const FEEDS_LOOKING = 32;
const FEEDS_TAKING = 8;

interface QueuedFile extends ReadyFile, Pick<OpenArrival, "crashes" | "hasFailed"> {}

export async function pollFeeds(
  run: Run,
  result: RunResult,
  job: FileJob,
  feeds: Feed[],
  sources: Sources,
): Promise<void> {
  await using locks = new AsyncDisposableStack();
  const taker = new Taker(job);
  const [looking, taking] = [pLimit(FEEDS_LOOKING), pLimit(FEEDS_TAKING)];
  const unmatched = new Map<string, string[]>();
  const suspects: { poll: FeedPoll; files: QueuedFile[]; crashes: number }[] = [];
  const guarded = (feed: Feed, work: () => Promise<void> | undefined): Promise<void> =>
    Promise.try(() => run.signal.aborted ? undefined : work()).catch((error) => result.addError(error, feed.name));

  async function pollFeed(feed: Feed): Promise<void> {
    // Two workers would overtake each other.
    if (job.keepsOrder && !locks.use(await run.database.tryLock(`feed ${feed.name}`))) {
      return log.info("Another worker is polling this feed", { feed: feed.name });
    }
    const poll = { run, result, feed, source: await sources.of(feed), archive: sources.archiveOf(feed) };
    const found = await looking(look, poll);
    unmatched.set(feed.name, found.unmatched);
    for (const [crashes, files] of bySuspicion(job, found.files)) {
      if (crashes > 0) suspects.push({ poll, files, crashes });
      else await taking(() => taker.take(poll, files));
    }
  }

  await Promise.all(feeds.map((feed) => guarded(feed, () => pollFeed(feed))));
  for (const { poll, files } of suspects.sort((a, b) => a.crashes - b.crashes)) {
    await guarded(poll.feed, () => taker.take(poll, files));
  }
  await pMap(feeds, (feed) => guarded(feed, () => job.tidy?.(run, feed)), { concurrency: FEEDS_TAKING });
  if (run.signal.aborted) return;
  const failures = [...result.errors, ...result.files.filter(({ outcome }) => outcome === "failed")];
  const errorOf = (name: string): string | undefined => failures.find(({ feed }) => feed === name)?.reason;
  await recordPolls(
    run.database.sql,
    feeds.map(({ name }) => ({ name, error: errorOf(name), unmatched: unmatched.get(name) })),
  );
}

/** Finishes what earlier runs left, and finds the files to take: one that has failed before first, then the oldest. */
async function look(poll: FeedPoll): Promise<{ files: QueuedFile[]; unmatched: string[] }> {
  const { run, result, feed, source } = poll;
  let known = await openArrivals(run.database.sql, feed.name);
  if (known.values().some(({ isTaken }) => isTaken)) {
    await finishFiles(poll, await claimUnarchived(run, feed.name));
    known = await openArrivals(run.database.sql, feed.name);
  }
  const { ready, waiting, lost = [], unmatched, faults } = await source.look(run, known);
  for (const { isNews, ...file } of waiting) {
    result.addFile({ feed: feed.name, outcome: "waiting", ...file }, { isNews });
  }
  for (const file of lost) result.addFile({ feed: feed.name, outcome: "rejected", ...file });
  for (const fault of faults) result.addError(fault, feed.name);
  const kept = [...known.values()].filter(({ isKept, isTaken }) => isKept && !isTaken);
  const files = [...kept, ...ready.filter(({ name }) => !known.get(name)?.isKept)].map((file) => {
    const { crashes = 0, hasFailed = false } = known.get(file.name) ?? {};
    return { ...file, crashes, hasFailed };
  });
  files.sort((a, b) => +b.hasFailed - +a.hasFailed || a.modifiedMs - b.modifiedMs || (a.name < b.name ? -1 : 1));
  return { files, unmatched };
}

/**
 * A file that was held when a run died may be what killed it, so it goes last, to block no other. One death is usually
 * a plain kill, which leaves hundreds of such files. Only after a second do they go alone, to find the culprit. A feed
 * that keeps its order goes last as a whole.
 */
function bySuspicion({ keepsOrder }: FileJob, files: QueuedFile[]): [crashes: number, files: QueuedFile[]][] {
  if (keepsOrder) return [[files.reduce((most, { crashes }) => Math.max(most, crashes), 0), files]];
  return Array.from(
    Map.groupBy(files, (file) => file.crashes > 1 ? file : file.crashes).values(),
    (group) => [group[0].crashes, group],
  );
}
