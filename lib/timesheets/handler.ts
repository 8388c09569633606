/** check → compare with the ledger → reserve the new rows → send them → mark them published. */
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { counted } from "../text.ts";
import { log } from "../log.ts";
import type { Handler, IncomingFile } from "../pipeline/job.ts";
import { type Delivery, recordDelivered } from "../ledger/deliveries.ts";
import type { Run } from "../ledger/run.ts";
import { reasonOf, Rejection } from "../errors.ts";
import { Ledger } from "./ledger.ts";
import { newRows } from "./new-rows.ts";
import { type Outlet, outletOf } from "./outlet.ts";
import { dayKey } from "./row.ts";
import { type Rules, rulesOf } from "./rules.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";
import { Senders } from "./senders.ts";
import { Timesheet } from "./timesheet.ts";
import { contentOf } from "../pipeline/one-document.ts";

/** A transaction is mostly waiting, so several files go at once, each with a sender of its own. */
const PARALLEL_SENDERS = 4;
const OTHER_WORKER_WAIT_MS = 10_000;
const OTHER_WORKER_POLL_MS = 50;

interface CheckedFile {
  file: IncomingFile;
  timesheet: Timesheet;
}

export async function timesheetHandler(run: Run, feed: TimesheetFeed): Promise<TimesheetHandler> {
  return new TimesheetHandler(run, await rulesOf(run.settings, feed), outletOf(run.settings, feed.name));
}

class TimesheetHandler implements Handler {
  private readonly ledger: Ledger;
  private readonly senders: Senders;

  constructor(private readonly run: Run, private readonly rules: Rules, private readonly outlet: Outlet) {
    this.ledger = new Ledger(run.database.sql, rules.feed.name, outlet.destination);
    this.senders = new Senders(outlet, this.ledger, run.database, rules.feed);
  }

  async deliver(file: IncomingFile): Promise<void> {
    await this.senders.settle();
    const delivery = await this.publishInTurn(file).catch(async (error) => {
      // A file has "nothing new" also when a run published it and died before it could say so.
      const earlier = error instanceof Rejection && await this.ledger.unrecordedDelivery(file);
      if (earlier) return earlier;
      throw error;
    });
    await recordDelivered(this.run.database.sql, [delivery]);
  }

  async deliverTogether(files: IncomingFile[]): Promise<IncomingFile[]> {
    await this.senders.settle();
    const publish = (checked: CheckedFile): Promise<Delivery | undefined> =>
      this.publish(checked).catch(leaveToDeliver);
    const results = await pMap(this.independent(files), publish, { concurrency: PARALLEL_SENDERS });
    const deliveries = results.filter((delivery) => delivery !== undefined);
    await recordDelivered(this.run.database.sql, deliveries);
    return files.filter((file) => !deliveries.some((delivery) => delivery.file === file));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.senders[Symbol.asyncDispose]();
  }

  async tidy(): Promise<void> {
    await this.senders.settle(await this.outlet.leftovers());
  }

  /** The sound files that share no contractor's day with an earlier one, so that their order cannot matter. */
  private async *independent(files: IncomingFile[]): AsyncGenerator<CheckedFile> {
    const taken = new Set<string>();
    for (const file of files) {
      const timesheet = await Timesheet.read(await contentOf(file), this.rules).catch(leaveToDeliver);
      if (!timesheet) continue;
      const days = new Set(timesheet.entries.map(dayKey));
      const isIndependent = days.isDisjointFrom(taken);
      for (const day of days) taken.add(day);
      if (isIndependent) yield { file, timesheet };
    }
  }

  private async publishInTurn(file: IncomingFile): Promise<Delivery> {
    const timesheet = await Timesheet.read(await contentOf(file), this.rules);
    const deadline = Date.now() + OTHER_WORKER_WAIT_MS;
    do {
      const delivery = await this.publish({ file, timesheet });
      if (delivery) return delivery;
      await sleep(OTHER_WORKER_POLL_MS);
      this.run.signal.throwIfAborted();
      await this.senders.settle();
    } while (Date.now() < deadline);
    throw new Error("Another worker is still publishing rows for the same contractors and days");
  }

  /** Returns nothing if another sender is at work on the same contractors and days. */
  private async publish({ file, timesheet }: CheckedFile): Promise<Delivery | undefined> {
    const known = await this.ledger.rowsOfDays(timesheet.entries.filter(({ date }) => date));
    if (known.some(({ isInDoubt }) => isInDoubt)) return undefined;
    const rows = newRows(timesheet, known);
    const delivery = { file, summary: summarize(timesheet, rows.length), report: timesheet.report() };
    this.run.signal.throwIfAborted();
    return await this.senders.lend(async (sender, senderId) => {
      this.run.signal.throwIfAborted();
      const id = await this.ledger.reserve(senderId, delivery, rows, known);
      if (id === undefined) return undefined;
      await sender.send({ id, fileName: file.name, rows });
      await this.ledger.markPublished(id);
      return delivery;
    });
  }
}

/** `deliver` takes the file next, and meets the fault again if it lasts. */
function leaveToDeliver(error: unknown): undefined {
  if (!(error instanceof Rejection)) log.warning("Trying a timesheet again by itself", { reason: reasonOf(error) });
}

function summarize({ valid, withheld, absent }: Timesheet, published: number): string {
  const others = { "published before": valid.length - published, withheld: withheld.length, absent: absent.length };
  const counts = Object.entries(others).filter(([, count]) => count > 0).map(([what, count]) => `${count} ${what}`);
  return [`${counted(published, "row")} published`, ...counts].join(", ");
}
