/**
 * A part whose answer was lost may have arrived. Only the same bytes under the same key let the receiver tell a repeat,
 * so that is how it goes again, before any of its records may go in another part.
 */
import type { Sql } from "../../database/database.ts";
import { reasonOf } from "../../errors.ts";
import { Unanswered } from "../../http/answer.ts";
import type { TransformFeed } from "../../settings/transform.ts";
import { answerOn, didItArrive } from "./questions.ts";
import * as receipts from "./receipts.ts";
import type { Part, Receiver } from "./receiver.ts";

/** A posting, as its parts are sent. */
export interface Sender extends Pick<Part, "fileName" | "seed" | "of"> {
  sql: Sql;
  feed: TransformFeed;
  receiver: Receiver;
  postingId: string;
}

/** The part counts as unanswered until the caller saves its receipt. */
export async function sendOnRecord(
  sender: Sender,
  sent: receipts.UnansweredPart,
  body: Uint8Array<ArrayBuffer>,
  previous?: receipts.Receipt,
): Promise<void> {
  const { sql, receiver, postingId } = sender;
  await receipts.saveUnanswered(sql, postingId, sent, previous);
  try {
    await receiver.send(partOf(sender, sent), body);
  } catch (error) {
    if (!(error instanceof Unanswered)) await receipts.forgetUnanswered(sql, postingId, sent.part);
    throw error;
  }
}

/** Finds out whether the receiver has the part, by sending `body` or else from the operator, and records that. */
export async function settle(
  sender: Sender,
  lost: receipts.UnansweredPart,
  body?: Uint8Array<ArrayBuffer>,
): Promise<boolean> {
  const { sql, feed, receiver, postingId } = sender;
  const part = partOf(sender, lost);

  async function askReceiver(): Promise<boolean> {
    if (!body) throw didItArrive(feed, receiver, part, "The file has changed since");
    // Even a refusal proves nothing, since it may be of the repeat.
    await receiver.send(part, body).catch((error) => {
      throw didItArrive(feed, receiver, part, `Sending it again failed: ${reasonOf(error)}`);
    });
    return true;
  }

  const hasArrived = answerOn(feed, part) ?? await askReceiver();
  if (hasArrived) await receipts.saveReceipt(sql, postingId, receipts.acknowledgementOf(lost));
  else await receipts.dropUnanswered(sql, postingId, lost);
  return hasArrived;
}

function partOf({ fileName, seed, of }: Sender, { part, answers, bodySha256 }: receipts.UnansweredPart): Part {
  return { fileName, seed, of, number: part, answers, sha256: bodySha256 };
}
