import { CutShort, reasonOf, Rejection } from "../errors.ts";
import { withdraw } from "../ledger/arrivals.ts";
import { recordUndelivered, type Undelivered } from "../ledger/undelivered.ts";
import { log } from "../log.ts";
import { redact } from "../secrets.ts";
import { NothingNew, StillArriving, unfinishedReason } from "../sources/source.ts";
import { printable } from "../text.ts";
import type { FeedPoll } from "./feed-poll.ts";
import type { HeldFile } from "./held-file.ts";
import type { FileJob, Handler } from "./job.ts";

/**
 * Hands the files to the job in their order, and records what kept any from being delivered. With `keepsOrder`, it ends
 * at a file that fails, and returns that.
 */
export async function deliverFiles(
  poll: FeedPoll,
  handler: Handler,
  files: HeldFile[],
  { keepsOrder }: Pick<FileJob, "keepsOrder">,
): Promise<HeldFile | undefined> {
  for (const stretch of stretchesOf(files)) {
    if (poll.run.signal.aborted) break;
    for (const file of await deliverTogether(poll, handler, stretch)) {
      if (poll.run.signal.aborted) break;
      try {
        // A failed download is no work for the job.
        await file.copy.content;
        await handler.deliver(file);
      } catch (error) {
        if (await recordError(poll, file, error) === "failed" && keepsOrder) return file;
      }
    }
  }
}

/** Plain files that follow one another stay together. A wrapped one goes alone, since it may hold far more. */
function stretchesOf(files: HeldFile[]): HeldFile[][] {
  const stretches: HeldFile[][] = [];
  for (const [index, file] of files.entries()) {
    if (file.isPlain && files[index - 1]?.isPlain) stretches.at(-1)!.push(file);
    else stretches.push([file]);
  }
  return stretches;
}

async function deliverTogether({ feed }: FeedPoll, handler: Handler, files: HeldFile[]): Promise<HeldFile[]> {
  if (files.length < 2 || !handler.deliverTogether) return files;
  return await handler.deliverTogether(files).catch((error) => {
    log.info("Taking a group of files one by one", { feed: feed.name, reason: reasonOf(error) });
    return files;
  }) as HeldFile[];
}

async function recordError(
  poll: FeedPoll,
  file: HeldFile,
  error: unknown,
): Promise<Undelivered["outcome"] | undefined> {
  const { run, result, feed } = poll;
  if (error instanceof NothingNew) return void await withdraw(run.database.sql, [file], run.id);
  const undelivered = sortError(poll, file, error);
  const { outcome, reason } = undelivered;
  // A rejection is reported once the file is archived.
  if (!await recordUndelivered(run, undelivered) || outcome === "rejected") return undefined;
  result.addFile({ feed: feed.name, name: file.name, outcome, reason });
  if (outcome === "failed") result.blame(error);
  return outcome;
}

function sortError({ feed }: FeedPoll, { id, copy, found }: HeldFile, error: unknown): Undelivered {
  const known = { id, reason: reasonOf(error), sha256: copy.isWhole ? copy.sha256 : found.sha256 };
  if (error instanceof CutShort && found.mayBeUnfinished) {
    return { ...known, outcome: "waiting", reason: unfinishedReason(feed, known.reason), looksUnfinished: true };
  }
  if (error instanceof Rejection) {
    const note = error.operatorNote && reasonOf(error.operatorNote);
    const reason = note ? `${known.reason.replace(/\.?$/, ".")} ${note}` : known.reason;
    return { ...known, outcome: "rejected", reason, report: printable(redact(error.report)) };
  }
  return { ...known, outcome: error instanceof StillArriving ? "waiting" : "failed" };
}
