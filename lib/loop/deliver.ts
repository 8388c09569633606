import pLimit from "p-limit";
import { log } from "../log.ts";
import { redact } from "../secrets.ts";
import { reasonOf, Rejection } from "../errors.ts";
import { printable } from "../text.ts";
import { recordSetbacks, type Setback } from "../ledger/arrivals.ts";
import { type HeldFile, StillArriving } from "./fetch.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import type { Poll } from "./poll.ts";

/** Servers are polled side by side, but one delivery at a time keeps memory flat. */
const inTurn = pLimit(1);

/** Hands the files to the handler, and records what kept any of them from being delivered. */
export function deliverFiles(poll: Poll, files: HeldFile[]): Promise<void> {
  return inTurn(async () => {
    const { run, handler } = poll;
    if (run.signal.aborted) return;
    await setBack(poll, files.filter(({ error }) => error));
    const fetched = new Map(files.filter(({ error }) => !error).map((file) => [incoming(run.id, file), file]));
    for (const file of await deliverTogether(poll, [...fetched.keys()])) {
      if (run.signal.aborted) return;
      try {
        await handler.deliver(file);
      } catch (error) {
        await setBack(poll, [{ ...fetched.get(file)!, error }]);
      }
    }
  });
}

async function deliverTogether({ handler, feed }: Poll, files: IncomingFile[]): Promise<IncomingFile[]> {
  if (files.length < 2 || !handler.deliverTogether) return files;
  return await handler.deliverTogether(files).catch((error) => {
    log.info("Taking a group of files one by one", { feed: feed.name, reason: reasonOf(error) });
    return files;
  });
}

function incoming(runId: string, { id, key, name, copy }: HeldFile): IncomingFile {
  const { sha256, content, workFolder } = copy;
  return { id, key, runId, name, sha256, workFolder, eachDocument: (read) => read({ name, content }) };
}

async function setBack({ run, result, feed }: Poll, files: HeldFile[]): Promise<void> {
  const setbacks = files.map(setbackOf);
  const recorded = await recordSetbacks(run, setbacks);
  for (const [index, { id, outcome, reason }] of setbacks.entries()) {
    // A rejection is reported once the file is archived.
    if (!recorded.has(id) || outcome === "rejected") continue;
    result.addFile({ feed: feed.name, name: files[index].name, outcome, reason });
    if (outcome === "failed") result.blame(files[index].error);
  }
}

function setbackOf({ id, error, copy }: HeldFile): Setback {
  const setback = { id, reason: reasonOf(error), sha256: copy.sha256 || undefined };
  if (error instanceof Rejection) return { ...setback, outcome: "rejected", report: printable(redact(error.report)) };
  return { ...setback, outcome: error instanceof StillArriving ? "waiting" : "failed" };
}
