/** Stores partners' files, each whole or not at all, in one transaction with the ledger's record of it. */
import { Rejection } from "../errors.ts";
import { type Delivery, recordDelivered } from "../ledger/deliveries.ts";
import { reasonToWait } from "../ledger/earlier-files.ts";
import type { Run } from "../ledger/run.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import type { IntakeFeed } from "../settings/intake.ts";
import { acceptedAmong } from "./accept.ts";
import type { LoadedMapper } from "./mapper.ts";
import type { OrderPiece } from "./order.ts";
import { Reading, readOrders } from "./read.ts";
import { Outcomes } from "./store/outcomes.ts";
import type { Intake } from "./store/settle.ts";
import type { OrderStore, StoreContext } from "./store/store.ts";
import { withOrderStore } from "./store/transaction.ts";

/** A file on its way into the store, and what has been read of it. */
export interface FileIntake extends Intake {
  reading: Reading;
}

export function intakeOf(
  file: { id: string; place: string },
  feed: IntakeFeed,
  permission?: Intake["permission"],
): FileIntake {
  const origin = { arrivalId: file.id, place: file.place, onChanged: feed.on_changed, permission };
  return { ...origin, outcomes: new Outcomes(), reading: new Reading() };
}

/** "3 orders, 14 lines (1 new, 2 unchanged)", and what was left out. */
export function resultOf({ reading, outcomes }: FileIntake): Omit<Delivery, "file"> {
  const counts = outcomes.describe().join(", ");
  return {
    summary: `${reading.describe().join(", ")}${counts && ` (${counts})`}`,
    report: [...reading.notes, ...outcomes.ignored.describe()].join("\n") || undefined,
  };
}

/** Commits what `write` stores of the files, and records them as delivered. */
export async function commitFiles(
  run: Run,
  feed: IntakeFeed,
  files: IncomingFile[],
  write: (store: OrderStore, intakes: FileIntake[]) => Promise<void>,
): Promise<void> {
  // A transaction on the embedded database holds up everybody, so it must not wait for a download.
  if (typeof run.settings.database === "string") { for (const file of files) await file.arrived(); }
  const context: StoreContext = {
    feed: feed.name,
    signal: run.signal,
    reasonToWait: (sql) => reasonToWait(sql, feed.name, files),
  };
  await withOrderStore(run.database, context, async (store, sql) => {
    const accepted = await acceptedAmong(sql, files);
    const intakes = files.map((file) => intakeOf(file, feed, accepted.has(file) ? "accepted" : undefined));
    await write(store, intakes);
    for (const { reading, outcomes, permission } of intakes) {
      // Such a file may have overtaken its order, and once rejected it can be retried after it.
      const isAllUnknown = reading.orders > 0 && outcomes.counts.unknown === reading.orders;
      if (isAllUnknown && !permission) throw Rejection.of(outcomes.ignored);
    }
    await recordDelivered(sql, files.map((file, index) => ({ file, ...resultOf(intakes[index]) })));
  });
}

/** Small files that can be read share one commit, and the others are returned. If it fails, all go one by one. */
export async function commitTogether(
  run: Run,
  feed: IntakeFeed,
  mapper: LoadedMapper,
  files: IncomingFile[],
): Promise<IncomingFile[]> {
  const read = new Map<IncomingFile, { reading: Reading; pieces: OrderPiece[] }>();
  for (const file of files) {
    await file.eachDocument(async (document) => {
      const batches: OrderPiece[][] = [];
      const reading = await readOrders(document, mapper, feed, (pieces) => void batches.push(pieces));
      read.set(file, { reading, pieces: batches.flat() });
    }).catch(() => read.delete(file));
  }
  await commitFiles(run, feed, [...read.keys()], async (store, intakes) => {
    const unsettled = new Set<string>();
    for (const [index, { reading, pieces }] of [...read.values()].entries()) {
      if (pieces.some(({ orderId }) => unsettled.has(orderId))) await store.settle().then(() => unsettled.clear());
      for (const { orderId } of pieces) unsettled.add(orderId);
      await store.open(Object.assign(intakes[index], { reading }))(pieces);
    }
    await store.settle();
  });
  return files.filter((file) => !read.has(file));
}
