/** Works out which of a file's records the receiver already has, from deliveries that did not finish. */
import { setImmediate } from "node:timers/promises";
import type { Sql } from "../../database/database.ts";
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import type { FileParts } from "../file-parts.ts";
import { countRecords, fingerprintsOf, type PartLayout, Pool } from "./fingerprints.ts";
import { type PostingRow, type Receipt, receiptsOf } from "./ledger.ts";

export interface Candidate {
  file: ClaimedFile;
  parts: FileParts;
  layout: PartLayout;
  signal: AbortSignal;
}

export interface Resumption {
  /** The postings that the file continues. The first lives on, and takes the place of the others. */
  postings: PostingRow[];
  /** For the file's own parts. There are none if it cannot be told which records the receiver has. */
  receipts?: Receipt[];
  /** Whether the receipts differ from those that are stored. */
  isRecut?: boolean;
}

interface Unfinished {
  posting: PostingRow;
  receipts: Receipt[];
  /** The receipts of the parts that the receiver has, in whole or in part. */
  delivered: Receipt[];
}

export async function findResumption(
  sql: Sql,
  postings: PostingRow[],
  candidate: Candidate,
): Promise<Resumption | undefined> {
  const all: Unfinished[] = [];
  for (const posting of postings) {
    const receipts = await receiptsOf(sql, posting.id);
    const delivered = receipts.filter(({ acknowledged, fingerprints }) => acknowledged || fingerprints);
    all.push({ posting, receipts, delivered });
  }
  const begun = all.filter(({ delivered }) => delivered.length > 0);
  const same = begun.find(({ delivered }) => delivered.every((receipt) => isUnchanged(receipt, candidate.parts)));
  if (same) return asItIs(same);

  const inDoubt = begun.filter((earlier) => !isFingerprinted(earlier) && mayContinue(earlier, candidate));
  if (inDoubt.length > 0) return { postings: inDoubt.map(({ posting }) => posting) };
  const recut = await matchRecords(begun.filter(isFingerprinted), candidate);
  // A part may have arrived although its answer did not, so even a posting with no receipt lends its keys.
  const tried = all.find(({ posting, delivered }) => delivered.length === 0 && isRetried(posting, candidate.file));
  return recut ?? (tried && asItIs(tried));
}

function asItIs({ posting, receipts }: Unfinished): Resumption {
  return { postings: [posting], receipts };
}

function isUnchanged({ part, sha256 }: Receipt, parts: FileParts): boolean {
  return part <= parts.count && parts.sha256(part) === sha256;
}

function isFingerprinted({ delivered }: Unfinished): boolean {
  return delivered.every(({ fingerprints }) => fingerprints);
}

function isSameFile({ fileName, fileSha256 }: PostingRow, file: ClaimedFile): boolean {
  return fileName === file.name || fileSha256 === file.sha256;
}

/** A posting that went through all its parts is left to the operator, since it keeps those that were refused. */
function isRetried(posting: PostingRow, file: ClaimedFile): boolean {
  return posting.records === null ? isSameFile(posting, file) : posting.fileSha256 === file.sha256;
}

function mayContinue({ posting, delivered }: Unfinished, { file, parts }: Candidate): boolean {
  return isSameFile(posting, file) || delivered.some((receipt) => isUnchanged(receipt, parts));
}

/** For a file whose parts have shifted, or have another header. */
async function matchRecords(unfinished: Unfinished[], candidate: Candidate): Promise<Resumption | undefined> {
  if (unfinished.length === 0) return undefined;
  const { file, parts } = candidate;
  const searches = unfinished.map((earlier) => ({ ...earlier, pool: poolOf([earlier]), shared: 0 }));
  for await (const [, fingerprints] of eachPart(candidate)) {
    for (const search of searches) search.shared += countRecords(fingerprints.filter((one) => search.pool.take(one)));
  }
  // The same file with other records means that the stylesheet has changed, and the receiver has them in their old form.
  const changed = searches.find((search) =>
    search.posting.fileSha256 === file.sha256 && search.shared < sizeOf(search)
  );
  if (changed) return { postings: [changed.posting] };

  // An unrelated file may share a few records by chance, and must not lose them.
  const continued = searches.filter((search) =>
    search.shared > (search.posting.fileName === file.name ? 0 : Math.min(sizeOf(search), parts.records) / 2)
  );
  if (continued.length === 0) return undefined;
  const postings = continued.map(({ posting }) => posting);
  return { postings, receipts: await recutReceipts(continued, candidate), isRecut: true };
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

async function* eachPart({ parts, layout, signal }: Candidate): AsyncGenerator<[number, BigUint64Array]> {
  for (const number of parts.numbers) {
    await setImmediate(undefined, { signal });
    yield [number, fingerprintsOf(parts.read(number), layout)];
  }
}

function poolOf(unfinished: Unfinished[]): Pool {
  return new Pool(unfinished.flatMap(({ delivered }) => delivered.map(({ fingerprints }) => fingerprints!)));
}

function sizeOf({ delivered }: Unfinished): number {
  return delivered.reduce((sum, { fingerprints }) => sum + countRecords(fingerprints!), 0);
}
