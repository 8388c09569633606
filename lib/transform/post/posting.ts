/** One file's way to the receiver: where it begins, what has been acknowledged, and how it ends. */
import { hash } from "node:crypto";
import { assertClaimed, type ClaimedFile, recordDelivered } from "../../ledger/deliveries.ts";
import { resolveProblems } from "../../ledger/problems.ts";
import type { Run } from "../../ledger/run.ts";
import type { PartFeed } from "../../settings/posting.ts";
import { counted } from "../../text.ts";
import type { FileParts } from "../file-parts.ts";
import { type Candidate, headerOf } from "./candidate.ts";
import { catchUp } from "./catch-up.ts";
import * as ledger from "./ledger.ts";
import { answerUsedUp, cannotResume, mayBeUnrelated } from "./questions.ts";
import { isBegun, type Receipt, recordsIn, saveReceipt } from "./receipts.ts";
import type { Receiver } from "./receiver.ts";
import { findResumption, type Resumption, withAnswers } from "./resume.ts";

/** What all the postings of one feed share. */
export interface FeedContext {
  run: Run;
  feed: PartFeed;
  receiver: Receiver;
  route: ledger.Route;
  /** A URL may give other bytes each time. */
  isFromUrl: boolean;
}

export interface Posting extends FeedContext {
  file: ClaimedFile;
  parts: FileParts;
  id: string;
  seed: string;
  /** By the part's number. */
  receipts: Map<number, Receipt>;
  /** The earlier arrivals whose delivery this one continues. */
  continues: string[];
  /** How many of the file's records the receiver had from other uploads, as far as that is known. */
  recordsLeftOut: number;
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
  const { run: { database: { sql }, signal }, feed, receiver, isFromUrl } = context;
  const [known] = await Promise.all([ledger.postingsFor(sql, context.route, file), assertClaimed(sql, file)]);
  const isToStartOver = ({ arrivalId, startedOver }: ledger.PostingRow): boolean =>
    [file.id, arrivalId].includes(String(feed.start_over)) && startedOver !== String(feed.start_over);

  const last = known.find(({ digest }) => digest);
  const isAlike = last?.destination === receiver.id && last.parts === parts.count && last.records === parts.records;
  if (isAlike && last.digest === parts.digest && last.arrivalId !== String(feed.start_over)) {
    const since = known.slice(0, known.indexOf(last)).find(({ hasBegun }) => hasBegun);
    // A URL says how things stand now, so it undoes what has been posted since.
    if (!since || !isFromUrl) return { repeats: { ...last, since } };
  }

  const candidate = { file, parts, layout: feed, header: headerOf(parts), isFromUrl, signal };
  const found = await findResumption(sql, known, candidate);
  if (!found) return await begin(context, candidate);
  const { postings, receipts, isDoubtful } = found;
  const isNamed = String(feed.start_over) === file.id;
  if (isDoubtful) {
    if (postings.some(({ answered }) => answered === file.id)) throw answerUsedUp(feed, file);
    if (String(feed.resume) === file.id) return await resume(context, candidate, found);
    const unfinished = postings.find((posting) => hasRest(posting) && !isToStartOver(posting));
    if (unfinished && !isNamed) throw mayBeUnrelated(feed, file, unfinished);
    await ledger.passPostings(sql, postings, file);
    return await begin(context, candidate);
  }
  if (receipts && !postings.some(isToStartOver)) return await resume(context, candidate, found);
  if (!receipts && !isNamed) throw cannotResume(feed, file, postings[0]);
  await ledger.forgetPostings(sql, postings);
  return await begin(context, candidate);
}

/** Records the file as delivered, once each of its parts is acknowledged or kept. */
export async function finishPosting(posting: Posting): Promise<void> {
  const { run, feed, file, parts, id, receipts, continues, recordsLeftOut } = posting;
  const refused = parts.numbers.filter((number) => !receipts.get(number)?.acknowledged);
  const summary = sizeOf(parts) +
    (continues.length + recordsLeftOut > 0
      ? `, less ${recordsLeftOut || "those"} that an unfinished delivery had posted`
      : "") +
    (refused.length > 0 ? `; ${refused.length} refused (see \`filehub refused --feed ${feed.name}\`)` : "");
  const refusals = refused.map((number) => `The receiving service refused part ${number} of ${parts.count}.`);
  const report = [...parts.reports, ...refusals].join("\n") ||
    undefined;
  const digest = refused.length > 0 ? null : parts.digest;
  await run.database.sql.begin((sql) =>
    Promise.all([
      recordDelivered(sql, [{ file, summary, report }]),
      ledger.closePosting(sql, posting.route, { id, arrivalId: file.id, records: parts.records, digest }),
      continues.length > 0 &&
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

async function begin(context: FeedContext, { file, parts, header }: Candidate): Promise<Posting> {
  const startedOver = context.feed.start_over;
  const isAnswered = String(startedOver) === file.id;
  const seed = hash("sha256", `${file.key} ${file.sha256}${isAnswered ? " again" : ""}`);
  const row = { seed, header, startedOver, isAnswered };
  const id = await ledger.savePosting(context.run.database.sql, context.route, file, parts, row);
  return { ...context, file, parts, id, seed, receipts: new Map(), continues: [], recordsLeftOut: 0 };
}

async function resume(context: FeedContext, candidate: Candidate, found: Resumption): Promise<Posting> {
  const { file, parts, header } = candidate;
  const { sql } = context.run.database;
  const behind = found.postings.filter(({ hasUnanswered }) => hasUnanswered);
  for (const posting of behind) await catchUp({ ...context, sql }, posting, candidate);
  if (behind.length > 0) found = await withAnswers(sql, found, candidate);

  const { postings, receipts = [], isRecut, isDoubtful } = found;
  const [{ id, seed, hasBegun }, ...others] = postings;
  const attempt = { id, seed, header, isAnswered: isDoubtful, keepsAge: hasBegun && !isDoubtful };
  await sql.begin(async (sql) => {
    await ledger.savePosting(sql, context.route, file, parts, attempt);
    await ledger.forgetPostings(sql, others);
    if (isRecut) { for (const receipt of receipts) await saveReceipt(sql, id, receipt); }
  });
  const earlierArrivals = postings.map(({ arrivalId }) => arrivalId).filter((arrivalId) => arrivalId !== file.id);
  const isSameUpload = earlierArrivals.length === 0 && postings[0].fileSha256 === file.sha256;
  return {
    ...{ ...context, file, parts, id, seed },
    receipts: new Map(receipts.map((receipt) => [receipt.part, receipt])),
    continues: receipts.some(isBegun) ? earlierArrivals : [],
    recordsLeftOut: isSameUpload ? 0 : recordsIn(receipts),
  };
}

function hasRest({ records, keepsParts }: ledger.PostingRow): boolean {
  return records === null || keepsParts;
}

function sizeOf({ records, count }: FileParts): string {
  return `${counted(records, "record")} in ${counted(count, "part")}`;
}
