/** Works out which of a file's records the receiver already has, from deliveries that did not finish. */
import type { Sql } from "../../database/database.ts";
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import { type Candidate, countShared, eachPart, isUnchanged } from "./candidate.ts";
import { hasItsName, isItsRetry, isSurelyContinued } from "./certainty.ts";
import { Pool } from "./fingerprints.ts";
import type { PostingRow } from "./ledger.ts";
import { acknowledgementOf, isBegun, type Receipt, receiptsOf, recordsIn, unansweredOf } from "./receipts.ts";

export interface Resumption {
  /** The postings that the file continues. The first lives on, and takes the place of the others. */
  postings: PostingRow[];
  /** For the file's own parts. There are none if it cannot be told which records the receiver has. */
  receipts?: Receipt[];
  /** Whether the receipts differ from those that are stored. */
  isRecut?: boolean;
  /** Whether it may as well be an unrelated file, such as the next day's, that has some of the same records. */
  isDoubtful?: boolean;
}

interface Unfinished {
  posting: PostingRow;
  receipts: Receipt[];
  /** The receipts of the parts that the receiver has or may have, in whole or in part. */
  delivered: Receipt[];
  /** How many of their records are in parts that it has not answered. */
  inDoubt: number;
}

/** `postings` has the latest first, and includes the last finished one. */
export async function findResumption(
  sql: Sql,
  postings: PostingRow[],
  candidate: Candidate,
): Promise<Resumption | undefined> {
  const all = await Promise.all(toConsider(postings, candidate.file).map((posting) => progressOf(sql, posting)));
  const isSure = ({ posting }: Unfinished, sharesMost: boolean): boolean => {
    const isOvertaken = postings.slice(0, postings.indexOf(posting)).some(({ hasBegun }) => hasBegun);
    return isSurelyContinued(posting, candidate.file, { ...candidate, sharesMost, isOvertaken });
  };
  const begun = all.filter(({ delivered }) => delivered.length > 0);
  const same = begun.find((earlier) => hasItsParts(earlier, candidate));
  if (same) return { ...asItIs(same), isDoubtful: !isSure(same, true) };

  const unlisted = begun.filter((earlier) => !isFingerprinted(earlier) && mayContinue(earlier, candidate));
  if (unlisted.length > 0) return { postings: unlisted.map(({ posting }) => posting) };
  const recut = await matchRecords(begun.filter(isFingerprinted), candidate, isSure);
  // A receiver that reported a fault may have kept the part all the same, so even a posting with no receipt lends its keys.
  const tried = all.find(({ posting, delivered }) => delivered.length === 0 && isRetried(posting, candidate.file));
  return recut ?? (tried && asItIs(tried));
}

/** The same resumption, now that the unanswered parts, which it took for delivered, have had their answers. */
export async function withAnswers(sql: Sql, found: Resumption, candidate: Candidate): Promise<Resumption> {
  const continued = await Promise.all(found.postings.map((posting) => progressOf(sql, posting)));
  return { ...found, receipts: found.isRecut ? await recutReceipts(continued, candidate) : continued[0].receipts };
}

async function progressOf(sql: Sql, posting: PostingRow): Promise<Unfinished> {
  const { id, hasUnanswered } = posting;
  const [stored, unanswered] = await Promise.all([receiptsOf(sql, id), hasUnanswered ? unansweredOf(sql, id) : []]);
  const assumed = unanswered.map(acknowledgementOf);
  const receipts = [...stored.filter(({ part }) => !assumed.some((other) => other.part === part)), ...assumed];
  return { posting, receipts, delivered: receipts.filter(isBegun), inDoubt: recordsIn(assumed) };
}

/** Once an operator has called two look-alikes separate files, a correction continues only its own. */
function toConsider(postings: PostingRow[], file: ClaimedFile): PostingRow[] {
  const unfinished = postings.filter(({ digest }) => !digest);
  if (!unfinished.some(({ isPassed }) => isPassed)) return unfinished;
  const own = unfinished.find((one) => isItsRetry(one, file)) ?? unfinished.find((one) => hasItsName(one, file));
  return own ? [own] : unfinished;
}

function hasItsParts({ delivered }: Unfinished, { parts }: Candidate): boolean {
  return delivered.every((receipt) => isUnchanged(receipt, parts));
}

function asItIs({ posting, receipts }: Unfinished): Resumption {
  return { postings: [posting], receipts };
}

function isFingerprinted({ delivered }: Unfinished): boolean {
  return delivered.every(({ fingerprints }) => fingerprints);
}

function isSameFile(posting: PostingRow, file: ClaimedFile): boolean {
  return posting.fileName === file.name || posting.fileSha256 === file.sha256;
}

/** A posting that went through all its parts is left to the operator, since it keeps those that were refused. */
function isRetried(posting: PostingRow, file: ClaimedFile): boolean {
  return posting.records === null ? isSameFile(posting, file) : posting.fileSha256 === file.sha256;
}

function mayContinue({ posting, delivered }: Unfinished, { file, parts }: Candidate): boolean {
  return isSameFile(posting, file) || delivered.some((receipt) => isUnchanged(receipt, parts));
}

/** For a file whose parts have shifted, or have another header. */
async function matchRecords(
  unfinished: Unfinished[],
  candidate: Candidate,
  isSure: (earlier: Unfinished, sharesMost: boolean) => boolean,
): Promise<Resumption | undefined> {
  const { file, parts } = candidate;
  const counts = await countShared(unfinished, (earlier) => poolOf([earlier]), candidate);
  const searches = unfinished.map((earlier) => ({ ...earlier, shared: counts.get(earlier)! }));
  // The receiver has the records in their old form, if the stylesheet has changed or an editor has rewritten them all.
  const changed = searches.find(({ posting, shared, delivered, inDoubt }) =>
    posting.fileSha256 === file.sha256
      ? shared < recordsIn(delivered)
      : shared === 0 && recordsIn(delivered) > inDoubt && isItsRetry(posting, file)
  );
  if (changed) return { postings: [changed.posting] };

  // An unrelated file may share a few records by chance, and must not lose them.
  const sharesMost = ({ shared, delivered, inDoubt }: Unfinished & { shared: number }): boolean =>
    shared > Math.min(recordsIn(delivered) - inDoubt || inDoubt, parts.records) / 2;
  const continued = searches.filter((search) =>
    sharesMost(search) || (search.shared > 0 && hasItsName(search.posting, file))
  );
  if (continued.length === 0) return undefined;
  const postings = continued.map(({ posting }) => posting);
  const isDoubtful = !continued.every((search) => isSure(search, sharesMost(search)));
  return { postings, receipts: await recutReceipts(continued, candidate), isRecut: true, isDoubtful };
}

/** What this file lacks is forgotten, so that a record that changes, and later changes back, is sent each time. */
async function recutReceipts(continued: Unfinished[], candidate: Candidate): Promise<Receipt[]> {
  const pool = poolOf(continued);
  const receipts = new Map<number, Receipt>(
    continued[0].receipts.map(({ part, answers }) => [part, { part, answers, sha256: "", acknowledged: false }]),
  );
  const hashes = new Set(continued.flatMap(({ delivered }) => delivered.map(({ sha256 }) => sha256)));
  for await (const [part, all] of eachPart(candidate)) {
    const fingerprints = all.filter((one) => pool.take(one));
    const sha256 = candidate.parts.sha256(part);
    if (fingerprints.length === 0 && (all.length > 0 || !hashes.has(sha256))) continue;
    const answers = receipts.get(part)?.answers ?? 0;
    receipts.set(part, { part, sha256, acknowledged: fingerprints.length === all.length, fingerprints, answers });
  }
  return [...receipts.values()];
}

function poolOf(unfinished: Unfinished[]): Pool {
  return new Pool(unfinished.flatMap(({ delivered }) => delivered.map(({ fingerprints }) => fingerprints!)));
}
