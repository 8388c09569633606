/** The parts that a receiver refused while their file went on. Each is kept until it has been sent alone. */
import { hash } from "node:crypto";
import type { Sql } from "../../database/database.ts";
import { Refusal } from "../../destinations/http.ts";
import { reasonOf } from "../../errors.ts";
import { checkXml } from "../../formats/xml/check.ts";
import { Unanswered } from "../../http/answer.ts";
import { resolveProblems } from "../../ledger/problems.ts";
import type { PartFeed } from "../../settings/posting.ts";
import { Refused } from "../../sources/source.ts";
import { fingerprintsOf, joined, type PartLayout } from "./fingerprints.ts";
import { isOnRoute, type Route } from "./ledger.ts";
import { acknowledgementOf, receiptsOf, saveReceipt, unansweredOf } from "./receipts.ts";
import { type Part, partName, type Receiver } from "./receiver.ts";
import { type Sender, sendOnRecord, settle } from "./unanswered.ts";

export interface RefusedPart extends Pick<Part, "fileName" | "seed" | "number" | "of"> {
  /** The name that it is written under, and known by. */
  name: string;
  answer: string;
  postingId: string;
  arrivalId: string;
}

/** Those of one file, or of a route, which also has those that were kept under the feed's old name. */
export async function refusedParts(
  sql: Sql,
  of: Route | { arrivalId: string },
  { json }: PartLayout,
): Promise<RefusedPart[]> {
  const parts = await sql<Omit<RefusedPart, "name">[]>`
    select file_name as "fileName", seed, part as number, parts as "of", refusal as answer, id as "postingId",
      arrival_id as "arrivalId"
    from filehub_postings join filehub_receipts on posting_id = id
    where ${"arrivalId" in of ? sql`arrival_id = ${of.arrivalId}` : isOnRoute(sql, of)} and refusal is not null
    order by id, part`;
  return parts.map((part) => ({ ...part, name: partName(part, json ? "json" : "xml") }));
}

export async function bodyOf(sql: Sql, { postingId, number }: RefusedPart): Promise<Uint8Array> {
  const [{ body }] = await sql`
    select refused_body as body from filehub_receipts where posting_id = ${postingId} and part = ${number}`;
  return body;
}

/** Posts `body` in the refused part's place, unless an earlier copy whose answer was lost turns out to have arrived. */
export async function sendAlone(
  sql: Sql,
  receiver: Receiver,
  feed: PartFeed,
  part: RefusedPart,
  body: Uint8Array<ArrayBuffer>,
): Promise<void> {
  await assertReadable(body, feed);
  await receiver.obeyPauses(sql);
  const sender = { ...part, sql, feed, receiver };
  const lost = (await unansweredOf(sql, part.postingId)).find((lost) => lost.part === part.number);
  const hadArrived = lost && await settle(sender, lost, lost.body);
  if (!hadArrived) await sendInItsPlace(sender, body);
  const receipts = await receiptsOf(sql, part.postingId);
  if (receipts.filter(({ part: number, acknowledged }) => acknowledged && number <= part.of).length === part.of) {
    await resolveProblems(sql, [part.arrivalId], "Its refused parts were sent alone");
  }
  if (hadArrived && lost.bodySha256 !== hash("sha256", body)) {
    throw new Refused(
      "This copy was not sent. The answer to an earlier one was lost, and the receiver has now acknowledged that one",
    );
  }
}

async function sendInItsPlace(
  sender: Sender & RefusedPart & { feed: PartLayout },
  body: Uint8Array<ArrayBuffer>,
): Promise<void> {
  const { sql, feed, postingId, number } = sender;
  const receipt = (await receiptsOf(sql, postingId)).find(({ part }) => part === number)!;
  const fingerprints = joined([receipt.fingerprints ?? new BigUint64Array(), fingerprintsOf(body, feed)]);
  const sent = { ...receipt, fingerprints, body, bodySha256: hash("sha256", body) };
  try {
    await sendOnRecord(sender, sent, body);
  } catch (error) {
    if (error instanceof Unanswered) {
      throw new Error(`The part may have arrived, so send it again to find out: ${reasonOf(error)}`);
    }
    if (!(error instanceof Refusal)) throw error;
    const refused = { body: await bodyOf(sql, sender), answer: reasonOf(error) };
    await saveReceipt(sql, postingId, { ...receipt, answers: receipt.answers + 1, refused });
    throw error;
  }
  await saveReceipt(sql, postingId, acknowledgementOf(sent));
}

async function assertReadable(bytes: Uint8Array, { json }: PartLayout): Promise<void> {
  try {
    await (json ? new Blob([bytes.slice()]).text().then(JSON.parse) : checkXml({ bytes }));
  } catch (cause) {
    throw new Refused(`The part was not sent, since it is not sound ${json ? "JSON" : "XML"}`, { cause });
  }
}
