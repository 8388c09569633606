/**
 * This run's senders, and what dead ones left behind. A sender has a name that is never used again, and holds a lock of
 * that name. The lock only spares a live sender from being fenced: safety comes from the fence and the receipt.
 */
import type { Database } from "../database/database.ts";
import { quote } from "../text.ts";
import { log } from "../log.ts";
import type { BatchInDoubt, Ledger } from "./ledger.ts";
import type { Outlet, Sender } from "./outlet.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";

const MAX_FAILURES_IN_A_ROW = 3;

interface OpenSender {
  id: string;
  sender: Sender;
  resources: AsyncDisposableStack;
}

export class Senders implements AsyncDisposable {
  private readonly idle: OpenSender[] = [];
  private failuresInARow = 0;
  /** Once the outlet is down, the run's other files fail at once instead of each waiting for it. */
  private outage?: unknown;

  constructor(
    private readonly outlet: Outlet,
    private readonly ledger: Ledger,
    private readonly database: Database,
    private readonly feed: TimesheetFeed,
  ) {}

  /** Lends a sender. If `use` fails, the sender is abandoned, and its batch is left for `settle`. */
  async lend<Result>(use: (sender: Sender, id: string) => Promise<Result>): Promise<Result> {
    const open = this.idle.pop() ?? await this.reach(() => this.open());
    try {
      const result = await use(open.sender, open.id);
      this.failuresInARow = 0;
      if (open.sender.spent) await this.close(open);
      else this.idle.push(open);
      return result;
    } catch (error) {
      if (++this.failuresInARow >= MAX_FAILURES_IN_A_ROW) this.outage ??= error;
      await open.resources.disposeAsync();
      throw error;
    }
  }

  /** Finds out what became of each batch whose sender is gone, and clears up after `leftovers` too. */
  async settle(leftovers: string[] = []): Promise<void> {
    const inDoubt = await this.ledger.inDoubt();
    for (const senderId of new Set([...inDoubt.map(({ sender }) => sender), ...leftovers])) {
      await using lock = await this.database.tryLock(senderId);
      if (!lock) continue;
      // Read again, since the sender may have moved on to another batch before it ended.
      const batch = (await this.ledger.inDoubt()).find(({ sender }) => sender === senderId);
      if (batch) await this.settleBatch(batch);
      await this.outlet.forget(senderId);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.idle.splice(0).map((open) => this.close(open)));
  }

  private async settleBatch(batch: BatchInDoubt): Promise<void> {
    const { id, sender, destination, fileName } = batch;
    const isHere = destination === this.outlet.destination;
    const found = isHere ? await this.reach(() => this.outlet.fateOf(sender, id)) : undefined;
    const fate = found ?? this.feed.lost_receipts[id];
    if (!fate) throw lostReceipt(batch, this.feed.name);
    await (fate === "published" ? this.ledger.markPublished(id) : this.ledger.drop(id));
    log.info("Settled an interrupted batch", { feed: this.feed.name, file: fileName, batch: id, fate });
  }

  private async open(): Promise<OpenSender> {
    const id = `filehub-${crypto.randomUUID()}`;
    await using resources = new AsyncDisposableStack();
    resources.use(await this.database.tryLock(id));
    const sender = resources.use(await this.outlet.open(id));
    return { id, sender, resources: resources.move() };
  }

  private async close({ id, resources }: OpenSender): Promise<void> {
    await using _ = resources;
    await this.outlet.forget(id);
  }

  private async reach<Result>(action: () => Promise<Result>): Promise<Result> {
    if (this.outage) throw this.outage;
    try {
      return await action();
    } catch (error) {
      throw this.outage = error;
    }
  }
}

function lostReceipt({ id, destination, fileName }: BatchInDoubt, feed: string): Error {
  return new Error(
    `A run was interrupted while it sent ${quote(fileName)} to the ${destination}, and the receipt is gone. ` +
      `Find out whether that file's rows arrived, then add lost_receipts = { ${id} = "published" } to ` +
      `[timesheets.${feed}] if they did, or lost_receipts = { ${id} = "dropped" } if they did not`,
  );
}
