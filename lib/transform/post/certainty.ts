/** Whether a file that shares records with an unfinished posting is its correction, and not next week's look-alike. */
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import type { Candidate } from "./candidate.ts";
import type { PostingRow } from "./ledger.ts";

const DATE = /(?<!\d)(20\d\d\D?[01]\d\D?[0-3]\d|[0-3]\d\D[0-3]\d\D20\d\d)/g;

export interface Comparison extends Pick<Candidate, "header" | "isFromUrl"> {
  /** Whether it has most of the acknowledged records, or they make up most of it. */
  sharesMost: boolean;
  /** Whether records of another file have been posted since. */
  isOvertaken: boolean;
}

export function isSurelyContinued(posting: PostingRow, file: ClaimedFile, comparison: Comparison): boolean {
  const { sharesMost, header, isFromUrl, isOvertaken } = comparison;
  if (isItsRetry(posting, file)) return true;
  const isNamesake = hasItsName(posting, file);
  if (isNamesake && isFromUrl) return posting.isRecent;
  if (!sharesMost) return false;
  // A name with a date stands for one report, while `wages.xml` may be the name of every week's.
  if (isNamesake && datesIn(file.name) && !posting.isNameUsual) return true;
  if (!posting.isRecent || posting.header !== header) return false;
  if (isNamesake) return true;
  // Kept parts would be dropped, and they may hold records that this file lacks.
  const keepsParts = posting.keepsParts || posting.records !== null;
  return posting.wasTriedBefore && !isOvertaken && !keepsParts && datesIn(posting.fileName) === datesIn(file.name);
}

/** The same bytes, or what an operator has put in the rejected file's place. */
export function isItsRetry({ fileSha256, place }: PostingRow, file: ClaimedFile): boolean {
  return fileSha256 === file.sha256 || (place === file.place && BigInt(place) < BigInt(file.id));
}

export function hasItsName({ fileName, isNameReused }: PostingRow, file: ClaimedFile): boolean {
  return fileName === file.name && !isNameReused;
}

function datesIn(fileName: string | null): string {
  return fileName?.match(DATE)?.join() ?? "";
}
