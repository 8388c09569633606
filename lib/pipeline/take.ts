/** The path of every file: claim → fetch → deliver → finish. Small files take it in groups, whose stages overlap. */
import { addAbortListener } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import pMap from "p-map";
import { claim, recordWaiting } from "../ledger/arrivals.ts";
import { recordStillThere } from "../ledger/lost-files.ts";
import { awaitedLater } from "../promises.ts";
import type { ReadyFile } from "../sources/source.ts";
import { deliverFiles } from "./deliver.ts";
import type { FeedPoll } from "./feed-poll.ts";
import { finishFiles } from "./finish.ts";
import { HeldFile } from "./held-file.ts";
import type { FileJob, Handler } from "./job.ts";

const MAX_GROUP_BYTES = 4 * 1024 * 1024;
/** While one is delivered, others are fetched and finished, each of which takes several round trips. */
const GROUPS_IN_FLIGHT = 5;

/** A group's turn to be delivered. */
interface Turn {
  begins: Promise<void>;
  deliver(files: HeldFile[]): Promise<void>;
}

/** Takes the files of one job's feeds. */
export class Taker {
  /** A large file is delivered while it downloads, which may be slow, so small ones do not queue behind it. */
  private readonly lanes: Record<"small" | "large", LimitFunction>;

  constructor(private readonly job: FileJob) {
    this.lanes = { small: pLimit(job.deliveriesAtOnce ?? 1), large: pLimit(job.deliveriesAtOnce ?? 1) };
  }

  /** Delivers the files in their order. */
  async take(poll: FeedPoll, files: ReadyFile[]): Promise<void> {
    if (files.length === 0 || poll.run.signal.aborted) return;
    const handler = awaitedLater(this.job.open(poll.run, poll.feed));
    try {
      const obstacle = await this.takeGroups(poll, handler, files);
      if (obstacle) await holdBack(poll, obstacle, files);
    } finally {
      await (await handler)[Symbol.asyncDispose]?.();
    }
  }

  /** Where the job keeps its files' order, it ends at a file that fails, and returns that. */
  private async takeGroups(
    poll: FeedPoll,
    handler: Promise<Handler>,
    files: ReadyFile[],
  ): Promise<HeldFile | undefined> {
    const errors: unknown[] = [];
    let obstacle: HeldFile | undefined;
    let previousTurn = Promise.resolve();
    const isOver = (): boolean => errors.length > 0 || obstacle !== undefined || poll.run.signal.aborted;
    await pMap(groupsOf(files, this.job.claimSize), async (group) => {
      const [begins, own] = [previousTurn, Promise.withResolvers<void>()];
      previousTurn = own.promise;
      const lane = this.lanes[isLarge(group) ? "large" : "small"];
      const deliver = async (held: HeldFile[]): Promise<void> => {
        if (!isOver()) obstacle = await lane(deliverFiles, poll, await handler, held, this.job);
        own.resolve();
      };
      // A large file is not fetched ahead: it would double the disk space, and another worker may be free to take it.
      if (isLarge(group)) await begins;
      if (!isOver()) await takeGroup(poll, group, { begins, deliver }).catch((error) => errors.push(error));
      own.resolve(begins);
    }, { concurrency: GROUPS_IN_FLIGHT });
    if (errors.length > 0) throw errors[0];
    return obstacle;
  }
}

async function takeGroup(poll: FeedPoll, group: ReadyFile[], turn: Turn): Promise<void> {
  const { run, feed } = poll;
  await using resources = new AsyncDisposableStack();
  const files: HeldFile[] = [];
  const stopDownloads = (): void => files.forEach(({ copy }) => copy.stop(run.signal.reason));
  const claims = await claim(run, feed.name, group);
  for (const file of group.filter(({ name }) => claims.has(name))) {
    files.push(resources.use(await HeldFile.fetch(poll, { ...file, ...claims.get(file.name)! })));
  }
  resources.use(addAbortListener(run.signal, stopDownloads));
  resources.defer(() => recordStillThere(run, files.filter(({ download }) => download.isStillThere)));
  // A file that only we have must be in the ledger before our copy goes, whatever else fails.
  resources.defer(async () => void await secure(files.filter(({ copy }) => copy.isWhole)));

  if (!isLarge(group)) await secure(files);
  await turn.begins;
  await turn.deliver(files);
  await secure(files.filter(({ copy }) => copy.isWhole));
  await finishFiles(poll, files.map(({ id }) => id), files);
}

async function holdBack({ run, result, feed }: FeedPoll, obstacle: HeldFile, files: ReadyFile[]): Promise<void> {
  const later = files.slice(files.findIndex(({ name }) => name === obstacle.name) + 1);
  const reason = `It waits behind ${obstacle.name}, which failed; \`filehub reject\` sets that aside`;
  for (const { name } of later) result.addFile({ feed: feed.name, name, outcome: "waiting", reason });
  await recordWaiting(run, feed.name, later, reason);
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
