/** Takes files through the job's steps: several at once where it can, and again while another worker has their days. */
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf, Rejection } from "../errors.ts";
import type { Run } from "../ledger/run.ts";
import { log } from "../log.ts";
import type { Handler, IncomingFile } from "../pipeline/job.ts";
import type { CheckedFile } from "./compare.ts";
import type { History } from "./history.ts";
import { loadHistory } from "./load-history.ts";
import type { Publisher } from "./publisher.ts";
import { Contested, type Decision } from "./reserve.ts";
import type { Timesheet } from "./timesheet.ts";

const OTHER_WORKER_WAIT_MS = 10_000;
const OTHER_WORKER_POLL_MS = 50;
/** Files share a transaction until they have this many entries, which are all in memory. */
const MAX_ENTRIES_TOGETHER = 15_000;

export interface Steps {
  check(file: IncomingFile): Promise<Timesheet>;
  compare(checked: CheckedFile, history: History): Promise<Decision>;
  publish(decisions: Decision[]): Promise<void>;
}

export function timesheetHandler(run: Run, publisher: Publisher, steps: Steps): Handler {
  const { ledger } = publisher;
  /** Each file is judged in its turn among the others, and `deliver` later passes a rejection on. */
  const verdicts = new WeakMap<IncomingFile, Rejection | "delivered">();

  async function deliverAll(files: IncomingFile[]): Promise<void> {
    let group: CheckedFile[] = [];
    let size = 0;
    for (const file of files) {
      const timesheet = await steps.check(file).catch(asRejection);
      if (timesheet instanceof Rejection) verdicts.set(file, timesheet);
      else {
        group.push({ file, timesheet });
        size += timesheet.entries.length;
      }
      if (group.length > 0 && (size >= MAX_ENTRIES_TOGETHER || file === files.at(-1))) {
        await deliverInTurn(group);
        [group, size] = [[], 0];
      }
    }
  }

  async function deliverInTurn(group: CheckedFile[]): Promise<void> {
    const deadline = Date.now() + OTHER_WORKER_WAIT_MS;
    while (true) {
      run.signal.throwIfAborted();
      try {
        return await deliverGroup(group);
      } catch (error) {
        if (!(error instanceof Contested) || Date.now() > deadline) throw error;
        await sleep(OTHER_WORKER_POLL_MS);
      }
    }
  }

  async function deliverGroup(group: CheckedFile[]): Promise<void> {
    await publisher.settle();
    const history = await loadHistory(ledger, group);
    const results = new Map<IncomingFile, Decision | Rejection>();
    for (const checked of group) results.set(checked.file, await steps.compare(checked, history).catch(asRejection));
    const decisions = [...results.values()].filter((result): result is Decision => !(result instanceof Rejection));
    if (decisions.length > 0) {
      await steps.publish(decisions);
      await ledger.recordDelivered(decisions);
    }
    // Only now, since a rejection may rest on the rows of a file before it.
    for (const [file, result] of results) verdicts.set(file, result instanceof Rejection ? result : "delivered");
  }

  return {
    async deliver(file) {
      if (!verdicts.has(file)) await deliverAll([file]);
      const verdict = verdicts.get(file);
      if (verdict === "delivered") return;
      // A file has "nothing new" also when a run published it and died before it could say so.
      await publisher.settle();
      const earlier = await ledger.unrecordedDelivery(file);
      if (!earlier) throw verdict;
      await ledger.recordDelivered([earlier]);
    },
    async deliverTogether(files) {
      await deliverAll(files).catch((error) => {
        log.warn("Taking the remaining timesheets one by one", { reason: reasonOf(error) });
      });
      return files.filter((file) => verdicts.get(file) !== "delivered");
    },
    [Symbol.asyncDispose]: () => publisher[Symbol.asyncDispose](),
  };
}

function asRejection(error: unknown): Rejection {
  if (error instanceof Rejection) return error;
  throw error;
}
