/** Sends the parts that the ledger does not yet have as acknowledged. */

import { createHash } from "node:crypto";
import type { Sql } from "../database/database.ts";
import { counted } from "../text.ts";
import { assertClaimed } from "../ledger/deliveries.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import { reasonOf, Rejection } from "../errors.ts";
import type { Destination } from "./destination.ts";
import { RangeReader } from "./files.ts";
import { addReceipt, forgetReceipts, receiptsOf } from "./part-ledger.ts";
import type { Progress } from "./progress.ts";
import type { Spool } from "./spool.ts";
import type { TransformFeed } from "../settings/transform.ts";

export interface Sending {
  sql: Sql;
  feed: TransformFeed;
  file: IncomingFile;
  spool: Spool;
  destination: Destination;
  progress: Progress;
  signal: AbortSignal;
}

export async function sendParts(sending: Sending): Promise<void> {
  const { sql, file, spool, destination, progress, signal } = sending;
  await assertClaimed(sql, file);
  const delivered = await alreadyDelivered(sending);
  const pending = Array.from({ length: spool.parts }, (_, index) => index + 1).filter((part) => !delivered.has(part));
  progress.start("Delivering", spool.parts, "parts", { records: spool.records, alreadyDelivered: delivered.size });

  // After a fault no lane takes another part, but those in flight finish, so that the count is true.
  let fault: { part: number; error: unknown } | undefined;
  const queue = pending.values();
  async function lane(): Promise<void> {
    const reader = new RangeReader();
    for (const part of queue) {
      try {
        signal.throwIfAborted();
        await sendPart(sending, part, spool.read(part, reader));
        progress.advance(delivered.add(part).size);
      } catch (error) {
        fault ??= { part, error };
      }
      if (fault) return;
    }
  }
  await Promise.all(Array.from({ length: destination.concurrency }, lane));
  if (!fault) return;

  const message = `Part ${fault.part} was not delivered: ${reasonOf(fault.error)}. ` +
    `Delivered so far: ${delivered.size} of ${counted(spool.parts, "part")}.`;
  throw fault.error instanceof Rejection ? new Rejection(message) : new Error(message, { cause: fault.error });
}

async function sendPart(
  { sql, file, spool, destination }: Sending,
  part: number,
  body: Uint8Array<ArrayBuffer>,
): Promise<void> {
  const upload = hash(`${file.key} ${file.sha256}`);
  const sha256 = hash(body);
  // With the part's own hash in it, one key never names two bodies, even if the stylesheet changes between attempts.
  const key = hash(`${upload} ${part} ${sha256}`);
  await destination.send({ fileName: file.name, upload, number: part, of: spool.parts, key, body });
  await addReceipt(sql, file, { part, parts: spool.parts, sha256 });
}

async function alreadyDelivered({ sql, feed, file, spool, signal }: Sending): Promise<Set<number>> {
  const receipts = await receiptsOf(sql, file);
  const reader = new RangeReader();
  for (const { part, parts, sha256 } of receipts) {
    signal.throwIfAborted();
    if (parts === spool.parts && sha256 === hash(spool.read(part, reader))) continue;
    if (String(feed.start_over) !== file.id) {
      throw new Error(
        `An earlier run delivered ${receipts.length} of ${counted(parts, "part")}, and they would now come out ` +
          "differently: the stylesheet, the settings or the engine has changed, or the stylesheet writes the time " +
          "or generate-id(). Undo any change to resume. To start " +
          `over and send every record again, add start_over = ${file.id} to [transform.${feed.name}].`,
      );
    }
    await forgetReceipts(sql, file);
    return new Set();
  }
  return new Set(receipts.map(({ part }) => part));
}

function hash(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
