/** Takes files through a job's steps: several at once where it can, and again while another worker has their days. */
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf, Rejection } from "../errors.ts";
import { type Delivery, recordDelivered } from "../ledger/deliveries.ts";
import type { Run } from "../ledger/run.ts";
import { log } from "../log.ts";
import type { Handler, IncomingFile } from "../pipeline/job.ts";
import type { CheckedFile } from "./compare.ts";
import type { History } from "./history.ts";
import { Contested, type Decision } from "./ledger.ts";
import { loadHistory } from "./load-history.ts";
import type { Publisher } from "./publisher.ts";
import type { Timesheet } from "./timesheet.ts";

const OTHER_WORKER_WAIT_MS = 10_000;
const OTHER_WORKER_POLL_MS = 50;
/** Files share a transaction until they have this many entries, which are all in memory. */
const MAX_ENTRIES_TOGETHER = 20_000;

export interface Steps {
  check(file: IncomingFile): Promise<Timesheet>;
  compare(checked: CheckedFile, history: History): Promise<Decision>;
  publish(decisions: Decision[]): Promise<void>;
}

export function timesheetHandler(run: Run, publisher: Publisher, steps: Steps): Handler {
  const { sql } = run.database;
  /** Each file is judged in its turn among the others, and `deliver` later passes the verdict on. */
  const rejections = new WeakMap<IncomingFile, Rejection>();

  function noteRejection(file: IncomingFile, error: unknown): undefined {
    if (!(error instanceof Rejection)) throw error;
    rejections.set(file, error);
  }

  async function attempt(files: CheckedFile[]): Promise<Delivery[]> {
    await publisher.settle();
    const history = await loadHistory(sql, publisher.ledger.scope, files.map(({ timesheet }) => timesheet));
    const decisions: Decision[] = [];
    const refused: [IncomingFile, Rejection][] = [];
    for (const checked of files) {
      try {
        decisions.push(await steps.compare(checked, history));
      } catch (error) {
        if (!(error instanceof Rejection)) throw error;
        refused.push([checked.file, error]);
      }
    }
    if (decisions.length > 0) await steps.publish(decisions);
    // Only now, since a verdict may rest on the rows of a file before it.
    for (const [file, rejection] of refused) rejections.set(file, rejection);
    return decisions;
  }

  async function publish(files: CheckedFile[]): Promise<IncomingFile[]> {
    const deadline = Date.now() + OTHER_WORKER_WAIT_MS;
    while (files.length > 0) {
      run.signal.throwIfAborted();
      try {
        const deliveries = await attempt(files);
        await recordDelivered(sql, deliveries);
        return deliveries.map(({ file }) => file as IncomingFile);
      } catch (error) {
        if (!(error instanceof Contested) || Date.now() > deadline) throw error;
        await sleep(OTHER_WORKER_POLL_MS);
      }
    }
    return [];
  }

  /** Adds to `delivered` as it goes, since a later group may fail. */
  async function deliverAll(files: IncomingFile[], delivered: Set<IncomingFile>): Promise<void> {
    let group: CheckedFile[] = [];
    let size = 0;
    for (const file of files) {
      const timesheet = await steps.check(file).catch((error) => noteRejection(file, error));
      if (timesheet) group.push({ file, timesheet });
      size += timesheet?.entries.length ?? 0;
      if (size < MAX_ENTRIES_TOGETHER && file !== files.at(-1)) continue;
      for (const file of await publish(group)) delivered.add(file);
      [group, size] = [[], 0];
    }
  }

  return {
    async deliver(file) {
      if (!rejections.has(file)) await deliverAll([file], new Set());
      if (!rejections.has(file)) return;
      // A file has "nothing new" also when a run published it and died before it could say so.
      await publisher.settle();
      const earlier = await publisher.ledger.unrecordedDelivery(file);
      if (!earlier) throw rejections.get(file);
      await recordDelivered(sql, [earlier]);
    },
    async deliverTogether(files) {
      const delivered = new Set<IncomingFile>();
      await deliverAll(files, delivered).catch((error) => {
        log.warning("Taking the remaining timesheets one by one", { reason: reasonOf(error) });
      });
      return files.filter((file) => !delivered.has(file));
    },
    [Symbol.asyncDispose]: () => publisher[Symbol.asyncDispose](),
  };
}
