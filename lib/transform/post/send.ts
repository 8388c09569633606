/** Sends the parts that have no receipt yet, and writes one for each answer. */
import { hash } from "node:crypto";
import { Refusal } from "../../destinations/http.ts";
import { reasonOf, Rejection } from "../../errors.ts";
import { Unanswered } from "../../http/answer.ts";
import { assertClaimed } from "../../ledger/deliveries.ts";
import { log } from "../../log.ts";
import { counted } from "../../text.ts";
import type { Progress } from "../progress.ts";
import { RangeReader } from "../ranges.ts";
import { fingerprintsOf, without } from "./fingerprints.ts";
import type { Posting } from "./posting.ts";
import { acknowledgementOf, type Receipt, saveReceipt, saveUnanswered } from "./receipts.ts";
import { sendOnRecord } from "./unanswered.ts";

/** Up to this size, records are fingerprinted as they go. A larger file pays for that only if its delivery stops. */
const SMALL_FILE = { records: 50_000, bytes: 20_000_000 };
/** Resuming holds the fingerprints in memory. */
const MAX_FINGERPRINTED_RECORDS = 5_000_000;
/** More than this means that something is wrong with the whole file. */
const MAX_REFUSED_PARTS = 100;
const CLAIM_CHECK_INTERVAL_MS = 250;

export async function sendParts(posting: Posting, progress: Progress): Promise<void> {
  const { run: { database: { sql }, signal }, file, parts, receiver, receipts } = posting;
  const pending = parts.numbers.filter((number) => !receipts.get(number)?.acknowledged);
  let delivered = parts.count - pending.length;
  let refused = 0;
  let claimCheckedAt = performance.now();
  progress.start("Delivering", "parts", { parts: parts.count, records: parts.records, alreadyDelivered: delivered });

  // After a fault no lane takes another part, but those in flight finish, so that the count is true.
  let fault: { number: number; error: unknown } | undefined;
  const queue = pending.values();
  async function lane(): Promise<void> {
    const reader = new RangeReader();
    /** Saved as the next part goes. */
    const unsaved: Receipt[] = [];
    for (const number of queue) {
      try {
        signal.throwIfAborted();
        if (performance.now() - claimCheckedAt > CLAIM_CHECK_INTERVAL_MS) {
          await assertClaimed(sql, file);
          claimCheckedAt = performance.now();
        }
        const whole = parts.read(number, reader);
        unsaved.push(await sendPart(posting, number, whole, unsaved.pop()));
        progress.advance(++delivered, parts.count);
      } catch (error) {
        const goesOn = error instanceof Refusal && receiver.goesOnAfterRefusal && ++refused <= MAX_REFUSED_PARTS;
        if (goesOn) log.warn("A part was refused", { file: file.name, part: number, reason: reasonOf(error) });
        else fault ??= { number, error };
      }
      if (fault) break;
    }
    // The record that the file is delivered comes next, and serves as its only part's receipt.
    if (unsaved[0] && parts.count > 1) await keep(posting, unsaved[0]);
  }
  const lanes = Array.from({ length: Math.min(receiver.concurrency, pending.length) }, lane);
  await Promise.allSettled(lanes).then(() => Promise.all(lanes));
  if (fault || refused > 0) await addFingerprints(posting);
  if (!fault) return;

  const { number, error } = fault;
  const tally = `Delivered so far: ${delivered} of ${counted(parts.count, "part")}.`;
  if (!(error instanceof Refusal)) {
    throw new Error(`Part ${number} was not delivered: ${reasonOf(error)}. ${tally}`, { cause: error });
  }
  const message = `The receiving service refused part ${number}, with status ${error.status}. ${tally}`;
  throw new Rejection(message, [], reasonOf(error));
}

async function sendPart(
  posting: Posting,
  number: number,
  whole: Uint8Array<ArrayBuffer>,
  previous?: Receipt,
): Promise<Receipt> {
  const { run: { database: { sql } }, id: postingId, feed, file, parts, receiver, receipts, seed } = posting;
  const { answers = 0, fingerprints: leftOut } = receipts.get(number) ?? {};
  const body = leftOut ? without(whole, leftOut, feed) : whole;
  const sha256 = parts.sha256(number, whole);
  const isSmall = parts.records <= SMALL_FILE.records && parts.count * whole.length <= SMALL_FILE.bytes;
  const sent = {
    ...{ part: number, sha256, answers, bodySha256: leftOut ? hash("sha256", body) : sha256 },
    fingerprints: isSmall ? fingerprintsOf(whole, feed) : undefined,
    // After a kill, a file is still there to give the same bytes, but a URL may not.
    body: isSmall && posting.isFromUrl ? body : undefined,
  };
  const receipt = acknowledgementOf(sent);
  const sender = { sql, feed, receiver, postingId, seed, fileName: file.name, of: parts.count };
  try {
    await sendOnRecord(sender, sent, body, previous);
  } catch (error) {
    if (error instanceof Unanswered) {
      const fingerprints = sent.fingerprints ?? fingerprintsOf(whole, feed);
      await saveUnanswered(sql, postingId, { ...sent, body, fingerprints });
    } else if (error instanceof Refusal) {
      const refused = receiver.goesOnAfterRefusal ? { body, answer: reasonOf(error) } : undefined;
      await keep(posting, { ...receipt, acknowledged: false, fingerprints: leftOut, refused });
    }
    throw error;
  }
  receipts.set(number, receipt);
  return receipt;
}

/** Done while the parts are still at hand, so that a corrected file can be matched record by record. */
async function addFingerprints(posting: Posting): Promise<void> {
  const { parts, feed, receipts } = posting;
  const delivered = [...receipts.values()].filter(({ acknowledged }) => acknowledged);
  if (parts.records * delivered.length / parts.count > MAX_FINGERPRINTED_RECORDS) return;
  for (const receipt of delivered.filter(({ fingerprints }) => !fingerprints)) {
    await keep(posting, { ...receipt, fingerprints: fingerprintsOf(parts.read(receipt.part), feed) });
  }
}

async function keep({ run, id, receipts }: Posting, receipt: Receipt): Promise<void> {
  await saveReceipt(run.database.sql, id, receipt);
  receipts.set(receipt.part, { ...receipt, refused: undefined });
}
