/** Whether a file that shares records with an unfinished posting is its correction, and not next week's look-alike. */
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import type { PostingRow } from "./ledger.ts";

/** What the two have in common, from the most to the least. */
export type Likeness = "the acknowledged parts" | "most records" | "some records";

export interface Comparison {
  likeness: Likeness;
  hasSameHeader: boolean;
  /** Whether records of another file have been posted since. */
  isOvertaken: boolean;
}

export function isSurelyContinued(posting: PostingRow, file: ClaimedFile, comparison: Comparison): boolean {
  const { likeness, hasSameHeader, isOvertaken } = comparison;
  if (isItsRetry(posting, file)) return true;
  if (likeness === "some records") return false;
  if (hasItsName(posting, file)) {
    return posting.isRecent || (likeness === "the acknowledged parts" && !posting.isNameUsual);
  }
  // Kept parts would be dropped, and they may hold records that this file lacks.
  const keepsParts = posting.records !== null;
  return posting.isRecent && hasSameHeader && !isOvertaken && !keepsParts;
}

/** The same bytes, or what an operator has put in the rejected file's place. */
export function isItsRetry({ fileSha256, place, arrivalId }: PostingRow, file: ClaimedFile): boolean {
  return fileSha256 === file.sha256 || (place === file.place && arrivalId !== file.id);
}

export function hasItsName({ fileName, isNameReused }: PostingRow, file: ClaimedFile): boolean {
  return fileName === file.name && !isNameReused;
}
