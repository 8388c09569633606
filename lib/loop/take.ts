/** The path of every file: claim → fetch → deliver → archive. Small files take it in groups, whose stages overlap. */
import pMap from "p-map";
import { archiveFiles } from "./archive.ts";
import { claim } from "../ledger/arrivals.ts";
import { deliverFiles } from "./deliver.ts";
import { fetchFiles } from "./fetch.ts";
import type { ReadyFile } from "./gate.ts";
import { LocalCopy } from "./local-copy.ts";
import type { Original } from "./move.ts";
import type { FolderPoll } from "./poll.ts";

const MAX_GROUP_BYTES = 4 * 1024 * 1024;
/** One being fetched, one being delivered and one being archived. */
const GROUPS_IN_FLIGHT = 3;
/** Servers give times to the second, so a file this new can be replaced without a change in its time. */
const SAME_TIME_MS = 2000;

/** Delivers the files in their order. */
export async function takeFiles(poll: FolderPoll, files: ReadyFile[]): Promise<void> {
  const errors: unknown[] = [];
  let previousTurn = Promise.resolve();
  await pMap(groupsOf(files, poll.job.claimSize), async (group) => {
    const [turn, own] = [previousTurn, Promise.withResolvers<void>()];
    previousTurn = own.promise;
    // A large file is not fetched ahead: it would double the disk space, and another worker may be free to take it.
    if (group[0].size > MAX_GROUP_BYTES) await turn;
    if (errors.length === 0 && !poll.run.signal.aborted) {
      await takeGroup(poll, group, turn, own.resolve).catch((error) => errors.push(error));
    }
    own.resolve(turn);
  }, { concurrency: GROUPS_IN_FLIGHT });
  if (errors.length > 0) throw errors[0];
}

async function takeGroup(
  poll: FolderPoll,
  group: ReadyFile[],
  turn: Promise<void>,
  endTurn: () => void,
): Promise<void> {
  await using copies = new AsyncDisposableStack();
  const claims = await claim(poll.run, poll.feed.name, group);
  const claimed = group.filter(({ name }) => claims.has(name))
    .map((file) => ({ ...file, ...claims.get(file.name)!, copy: copies.use(new LocalCopy()) }));
  const files = await fetchFiles(poll, claimed);
  await turn;
  await deliverFiles(poll, files);
  endTurn();
  const originals = new Map(files.map(({ id, copy, ageMs }): [string, Original] => [id, {
    content: copy.sha256 ? copy.content : undefined,
    trustsStamp: ageMs >= SAME_TIME_MS || copy.size > MAX_GROUP_BYTES,
  }]));
  await archiveFiles(poll, [...originals.keys()], originals);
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
