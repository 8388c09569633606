/** The path of every file: claim → fetch → deliver → finish. Small files take it in groups, whose stages overlap. */
import { addAbortListener } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import pMap from "p-map";
import { claim, recordWaiting } from "../ledger/arrivals.ts";
import { awaitedLater } from "../promises.ts";
import type { ReadyFile } from "../sources/source.ts";
import { deliverFiles } from "./deliver.ts";
import type { FeedPoll } from "./feed-poll.ts";
import { finishFiles } from "./finish.ts";
import { HeldFile } from "./held-file.ts";
import type { FileJob, Handler } from "./job.ts";

const MAX_GROUP_BYTES = 4 * 1024 * 1024;
/** One being fetched, one being delivered and one being finished. */
const GROUPS_IN_FLIGHT = 3;

/** Takes the files of one job's feeds. */
export class Taker {
  /** A large file is delivered while it downloads, which may be slow, so small ones do not queue behind it. */
  private readonly turns: Record<"small" | "large", LimitFunction>;

  constructor(private readonly job: FileJob) {
    this.turns = { small: pLimit(job.deliveriesAtOnce ?? 1), large: pLimit(job.deliveriesAtOnce ?? 1) };
  }

  /** Delivers the files in their order. */
  async take(poll: FeedPoll, files: ReadyFile[]): Promise<void> {
    if (files.length === 0 || poll.run.signal.aborted) return;
    const handler = awaitedLater(this.job.open(poll.run, poll.feed));
    try {
      await (this.job.keepsOrder
        ? this.takeOneByOne(poll, handler, files)
        : this.takeOverlapping(poll, handler, files));
    } finally {
      await (await handler)[Symbol.asyncDispose]?.();
    }
  }

  private async takeOneByOne(poll: FeedPoll, handler: Promise<Handler>, files: ReadyFile[]): Promise<void> {
    for (const [index, file] of files.entries()) {
      if (poll.run.signal.aborted) return;
      if ((await this.takeGroup(poll, handler, [file])).length === 0) continue;
      const reason = `It waits behind ${file.name}, which failed; \`filehub reject\` sets that aside`;
      for (const { name } of files.slice(index + 1)) {
        poll.result.addFile({ feed: poll.feed.name, name, outcome: "waiting", reason });
      }
      return await recordWaiting(poll.run.database.sql, poll.feed.name, files.slice(index + 1), reason);
    }
  }

  private async takeOverlapping(poll: FeedPoll, handler: Promise<Handler>, files: ReadyFile[]): Promise<void> {
    const errors: unknown[] = [];
    let previousTurn = Promise.resolve();
    await pMap(groupsOf(files, this.job.claimSize), async (group) => {
      const [turn, own] = [previousTurn, Promise.withResolvers<void>()];
      previousTurn = own.promise;
      // A large file is not fetched ahead: it would double the disk space, and another worker may be free to take it.
      if (isLarge(group)) await turn;
      if (errors.length === 0 && !poll.run.signal.aborted) {
        await this.takeGroup(poll, handler, group, { begins: turn, end: own.resolve }).catch((error) =>
          errors.push(error)
        );
      }
      own.resolve(turn);
    }, { concurrency: GROUPS_IN_FLIGHT });
    if (errors.length > 0) throw errors[0];
  }

  /** Returns the files that failed. */
  private async takeGroup(
    poll: FeedPoll,
    handler: Promise<Handler>,
    group: ReadyFile[],
    turn?: { begins: Promise<void>; end(): void },
  ): Promise<HeldFile[]> {
    const { run, feed } = poll;
    await using resources = new AsyncDisposableStack();
    const files: HeldFile[] = [];
    const stopDownloads = (): void => files.forEach(({ copy }) => copy.stop(run.signal.reason));
    const claims = await claim(run, feed.name, group);
    for (const file of group.filter(({ name }) => claims.has(name))) {
      files.push(resources.use(await HeldFile.fetch(poll, { ...file, ...claims.get(file.name)! })));
    }
    resources.use(addAbortListener(run.signal, stopDownloads));
    // A file that only we have must be in the ledger before our copy goes, whatever else fails.
    resources.defer(async () => void await secure(files.filter(({ copy }) => copy.isWhole)));

    if (!isLarge(group)) await secure(files);
    const opened = await handler;
    await turn?.begins;
    const failed = await this.turns[isLarge(group) ? "large" : "small"](deliverFiles, poll, opened, files);
    turn?.end();
    await secure(files.filter(({ copy }) => copy.isWhole));
    await finishFiles(poll, files.map(({ id }) => id), files);
    return failed;
  }
}

function secure(files: HeldFile[]): Promise<unknown> {
  return Promise.all(files.map(({ secured }) => secured));
}

function isLarge([first]: ReadyFile[]): boolean {
  return first.size > MAX_GROUP_BYTES;
}

function* groupsOf(files: ReadyFile[], maxFiles: number): Generator<ReadyFile[]> {
  let group: ReadyFile[] = [];
  let bytes = 0;
  for (const file of files) {
    if (group.length === maxFiles || (group.length > 0 && bytes + file.size > MAX_GROUP_BYTES)) {
      yield group;
      [group, bytes] = [[], 0];
    }
    group.push(file);
    bytes += file.size;
  }
  if (group.length > 0) yield group;
}
