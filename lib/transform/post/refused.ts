/** The parts that a receiver refused while their file went on. Each is kept until it has been sent alone. */
import { hash } from "node:crypto";
import type { Sql } from "../../database/database.ts";
import { Refusal } from "../../destinations/http.ts";
import { reasonOf } from "../../errors.ts";
import { checkXml } from "../../formats/xml/check.ts";
import { resolveProblems } from "../../ledger/problems.ts";
import { Refused } from "../../sources/source.ts";
import { fingerprintsOf, joined, type PartLayout } from "./fingerprints.ts";
import { isOnRoute, receiptsOf, type Route, saveReceipt } from "./ledger.ts";
import { type Part, partName, type Receiver } from "./receiver.ts";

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

/** Posts `body` in the refused part's place. It can be repeated after a crash, and then has the same key. */
export async function sendAlone(
  sql: Sql,
  receiver: Receiver,
  layout: PartLayout,
  part: RefusedPart,
  body: Uint8Array<ArrayBuffer>,
): Promise<void> {
  await assertReadable(body, layout);
  const receipts = await receiptsOf(sql, part.postingId);
  const { answers, fingerprints, ...receipt } = receipts.find((receipt) => receipt.part === part.number)!;
  const save = saveReceipt.bind(undefined, sql, part.postingId);
  const sent = fingerprintsOf(body, layout);
  await receiver.obeyPauses(sql);
  try {
    await receiver.send({ ...part, answers, body, sha256: hash("sha256", body) });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const refused = { body: await bodyOf(sql, part), answer: reasonOf(error) };
    await save({ ...receipt, answers: answers + 1, fingerprints, refused });
    throw error;
  }
  const all = joined(fingerprints ? [fingerprints, sent] : [sent]);
  await save({ ...receipt, answers: answers + 1, acknowledged: true, fingerprints: all });
  if (receipts.filter(({ part: number, acknowledged }) => acknowledged && number <= part.of).length === part.of - 1) {
    await resolveProblems(sql, [part.arrivalId], "Its refused parts were sent alone");
  }
}

async function assertReadable(bytes: Uint8Array, { json }: PartLayout): Promise<void> {
  try {
    await (json ? new Blob([bytes.slice()]).text().then(JSON.parse) : checkXml({ bytes }));
  } catch (cause) {
    throw new Refused(`The part was not sent, since it is not sound ${json ? "JSON" : "XML"}`, { cause });
  }
}
