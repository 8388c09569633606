import type { Handler, IncomingFile } from "../pipeline/job.ts";
import { type Delivery, recordDelivered } from "../ledger/deliveries.ts";
import type { Run } from "../ledger/run.ts";
import type { IntakeFeed } from "../settings/intake.ts";
import { loadMapper } from "./mapper.ts";
import type { OrderPiece } from "./order.ts";
import { readOrders } from "./read.ts";
import { OrderStore } from "./store.ts";
import { contentOf } from "../pipeline/one-document.ts";

/** Stores each file's orders, whole or not at all, in one transaction with the ledger's record of the file. */
export async function orderIntake({ settings, database, signal }: Run, feed: IntakeFeed): Promise<Handler> {
  const mapper = await loadMapper(settings.resolve(feed.mapper));

  async function commit(write: (store: OrderStore) => Promise<Delivery[]>): Promise<void> {
    await database.sql.begin(async (transaction) => {
      // The check of each line's foreign key is planned once. While the table is small that would be a scan, which
      // would stay as a large file makes it grow.
      await transaction`set local enable_seqscan = off`;
      const store = new OrderStore(transaction, mapper.supplier);
      const deliveries = await write(store);
      await store.finish();
      await recordDelivered(transaction, deliveries);
    });
  }

  function deliver(file: IncomingFile): Promise<void> {
    return commit(async (store) => {
      const reading = await readOrders({ name: file.name, content: await contentOf(file) }, mapper, feed, (pieces) => {
        signal.throwIfAborted();
        return store.add(pieces, file.id);
      });
      return [{ file, ...reading }];
    });
  }

  /** The files that can be read share one commit. If it fails, as over a repeated order, all go one by one. */
  async function deliverTogether(files: IncomingFile[]): Promise<IncomingFile[]> {
    const good: (Delivery & { pieces: OrderPiece[] })[] = [];
    const others: IncomingFile[] = [];
    for (const file of files) {
      const batches: OrderPiece[][] = [];
      await readOrders(
        { name: file.name, content: await contentOf(file) },
        mapper,
        feed,
        (pieces) => void batches.push(pieces),
      ).then(
        (reading) => good.push({ file, ...reading, pieces: batches.flat() }),
        () => others.push(file),
      );
    }
    await commit(async (store) => {
      for (const { file, pieces } of good) await store.add(pieces, file.id);
      return good;
    });
    return others;
  }

  return { deliver, deliverTogether };
}
