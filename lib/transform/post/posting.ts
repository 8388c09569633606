/** One file's way to the receiver: where it begins, what has been acknowledged, and how it ends. */
import { hash } from "node:crypto";
import { assertClaimed, type ClaimedFile, recordDelivered } from "../../ledger/deliveries.ts";
import { resolveProblems } from "../../ledger/problems.ts";
import type { Run } from "../../ledger/run.ts";
import type { TransformFeed } from "../../settings/transform.ts";
import { counted } from "../../text.ts";
import type { FileParts } from "../file-parts.ts";
import { countRecords, type PartLayout } from "./fingerprints.ts";
import * as ledger from "./ledger.ts";
import type { Receiver } from "./receiver.ts";
import { findResumption, type Resumption } from "./resume.ts";

/** What all the postings of one feed share. */
export interface FeedContext {
  run: Run;
  feed: TransformFeed & PartLayout;
  receiver: Receiver;
  route: ledger.Route;
}

export interface Posting extends FeedContext {
  file: ClaimedFile;
  parts: FileParts;
  id: string;
  seed: string;
  /** By the part's number. */
  receipts: Map<number, ledger.Receipt>;
  /** The earlier arrivals whose delivery this one continues. */
  continues: string[];
  /** How many of the file's records the receiver had already, as far as that is known. */
  recordsLeftOut: number;
  /** The file that this one was taken to correct, if it may as well be unrelated. */
  presumedOriginal?: string;
}

interface LastDelivery extends ledger.PostingRow {
  /** An unfinished delivery that has come after it. */
  since?: ledger.PostingRow;
}

/** Gives the posting that the file begins or continues, or else the last delivery, which it only repeats. */
export async function beginPosting(
  context: FeedContext,
  file: ClaimedFile,
  parts: FileParts,
): Promise<Posting | { repeats: LastDelivery }> {
  const { run: { database: { sql }, signal }, feed, receiver } = context;
  const [known] = await Promise.all([ledger.postingsFor(sql, context.route, file), assertClaimed(sql, file)]);
  const isToStartOver = ({ arrivalId, startedOver }: ledger.PostingRow): boolean =>
    [file.id, arrivalId].includes(String(feed.start_over)) && startedOver !== String(feed.start_over);

  const last = known.find(({ digest }) => digest);
  const isAlike = last?.destination === receiver.id && last.parts === parts.count && last.records === parts.records;
  if (isAlike && last.digest === parts.digest && last.arrivalId !== String(feed.start_over)) {
    return { repeats: { ...last, since: known.slice(0, known.indexOf(last)).find(({ hasBegun }) => hasBegun) } };
  }

  const found = await findResumption(sql, known, { file, parts, layout: feed, signal });
  if (!found) return await begin(context, file, parts);
  if (found.receipts && !found.postings.some(isToStartOver)) return await resume(context, file, parts, found);
  if (!found.receipts && String(feed.start_over) !== file.id) throw cannotResume(feed, file, found.postings[0]);
  await ledger.forgetPostings(sql, found.postings);
  return await begin(context, file, parts);
}

/** Records the file as delivered, once each of its parts is acknowledged or kept. */
export async function finishPosting(posting: Posting): Promise<void> {
  const { run, feed, file, parts, id, receipts, continues, recordsLeftOut, presumedOriginal } = posting;
  const refused = parts.numbers.filter((number) => !receipts.get(number)?.acknowledged);
  const summary = sizeOf(parts) +
    (continues.length > 0 || presumedOriginal
      ? `, less ${recordsLeftOut || "those"} that an unfinished delivery had posted`
      : "") +
    (refused.length > 0 ? `; ${refused.length} refused (see \`filehub refused --feed ${feed.name}\`)` : "");
  const refusals = refused.map((number) => `The receiving service refused part ${number} of ${parts.count}.`);
  const report = [...parts.reports, ...refusals, ...presumedOriginal ? [presumption(posting)] : []].join("\n") ||
    undefined;
  const digest = refused.length > 0 ? null : parts.digest;
  await run.database.sql.begin((sql) =>
    Promise.all([
      recordDelivered(sql, [{ file, summary, report }]),
      ledger.closePosting(sql, posting.route, { id, arrivalId: file.id, records: parts.records, digest }),
      continues.length > 0 && !presumedOriginal &&
      resolveProblems(sql, continues, `Its delivery was continued by ${file.name}`),
    ])
  );
}

export async function skipFile(
  { run, feed }: FeedContext,
  file: ClaimedFile,
  parts: FileParts,
  { fileName, arrivalId, since }: LastDelivery,
): Promise<void> {
  const summary = `Skipped: the same ${sizeOf(parts)} as the last delivery, ${fileName} (file ${arrivalId})`;
  const doubt = since &&
    `This file repeats ${fileName}, and was not posted. Part of ${
        since.fileName ?? "another file"
      } has been delivered ` +
      `since. If this file is to undo that, add start_over = ${arrivalId} to [transform.${feed.name}] and send it again.`;
  const report = [...parts.reports, ...doubt ? [doubt] : []].join("\n") || undefined;
  await recordDelivered(run.database.sql, [{ file, summary, report }]);
}

async function begin(context: FeedContext, file: ClaimedFile, parts: FileParts): Promise<Posting> {
  const seed = seedOf(file);
  const row = { seed, startedOver: context.feed.start_over };
  const id = await ledger.savePosting(context.run.database.sql, context.route, file, parts, row);
  return { ...context, file, parts, id, seed, receipts: new Map(), continues: [], recordsLeftOut: 0 };
}

async function resume(context: FeedContext, file: ClaimedFile, parts: FileParts, found: Resumption): Promise<Posting> {
  const { postings, receipts = [], isRecut, isDoubtful } = found;
  const presumedOriginal = isDoubtful
    ? postings[0].fileName ?? "an earlier file"
    : postings.find((posting) => posting.presumedOriginal)?.presumedOriginal ?? undefined;
  // Refused parts give way only to a file that is sure to be their correction.
  const kept = postings.filter(({ records }) => isDoubtful && records !== null);
  const [first, ...others] = postings.filter((posting) => !kept.includes(posting));
  const seed = first?.seed ?? seedOf(file);
  const id = await context.run.database.sql.begin(async (sql) => {
    const id = await ledger.savePosting(sql, context.route, file, parts, { id: first?.id, seed, presumedOriginal });
    await ledger.forgetPostings(sql, others);
    await ledger.forgetRecords(sql, kept);
    if (isRecut || !first) { for (const receipt of receipts) await ledger.saveReceipt(sql, id, receipt); }
    return id;
  });
  const hasBegun = receipts.some(({ acknowledged, fingerprints }) => acknowledged || fingerprints);
  return {
    ...{ ...context, file, parts, id, seed, presumedOriginal },
    receipts: new Map(receipts.map((receipt) => [receipt.part, receipt])),
    continues: hasBegun ? postings.map(({ arrivalId }) => arrivalId).filter((arrivalId) => arrivalId !== file.id) : [],
    recordsLeftOut: receipts.reduce((sum, { fingerprints = [] }) => sum + countRecords(fingerprints), 0),
  };
}

function seedOf(file: ClaimedFile): string {
  return hash("sha256", `${file.key} ${file.sha256}`);
}

function presumption({ feed, file, recordsLeftOut, presumedOriginal }: Posting): string {
  const records = recordsLeftOut > 0 ? counted(recordsLeftOut, "record") : "records";
  return `This file was taken for a correction of ${presumedOriginal}, whose delivery had stopped. It was posted ` +
    `without the ${records} that had been delivered from there. If it is no correction, the receiver lacks them: send them ` +
    `in a file of their own. To post this file whole, add start_over = ${file.id} to [transform.${feed.name}] and send it again.`;
}

function sizeOf({ records, count }: FileParts): string {
  return `${counted(records, "record")} in ${counted(count, "part")}`;
}

function cannotResume(feed: TransformFeed, file: ClaimedFile, { fileName, fileSha256 }: ledger.PostingRow): Error {
  const cause = fileSha256 === file.sha256
    ? "the stylesheet, the settings or the engine has changed, or the stylesheet writes the time or generate-id()"
    : "the file has changed, and it is not known which of its records were in them";
  return new Error(
    `An earlier run delivered some parts of ${fileName ?? "a file"}, and they would now come out differently: ` +
      `${cause}. Undo the change to resume. To start over and send every record again, add ` +
      `start_over = ${file.id} to [transform.${feed.name}].`,
  );
}
