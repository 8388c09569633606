/** A file that may continue an unfinished posting, and the ways to compare it with one. */
import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import type { FileParts } from "../file-parts.ts";
import { countRecords, fingerprintsOf, type PartLayout, type Pool, withoutLayout } from "./fingerprints.ts";
import type { Receipt } from "./receipts.ts";

/** The name of an attribute or element that says when a document was made, and its value up to the time of day. */
const TIME_STAMP =
  /((?:generat|creat|made|export|produc|buil[dt]|updat|modif|issued|sent|stamp)[\w-]{0,20}(?:=["']|>|:? )[^<>"']{0,40}?)\d\d:\d\d(?::\d\d(?:\.\d+)?)?/gi;

export interface Candidate {
  file: ClaimedFile;
  parts: FileParts;
  layout: PartLayout;
  header: string;
  isFromUrl: boolean;
  signal: AbortSignal;
}

/** An export that is made again has another time of day in its stamp. Any other time may be a shift's. */
export function headerOf(parts: FileParts): string {
  return hash("sha256", withoutLayout(parts.documents[0].header()).replace(TIME_STAMP, "$1"));
}

export function isUnchanged({ part, sha256 }: Pick<Receipt, "part" | "sha256">, parts: FileParts): boolean {
  return part <= parts.count && parts.sha256(part) === sha256;
}

/** For each item, how many of the records in its pool the file has. */
export async function countShared<Item>(
  items: Item[],
  poolOf: (item: Item) => Pool,
  candidate: Candidate,
): Promise<Map<Item, number>> {
  if (items.length === 0) return new Map();
  const searches = items.map((item) => ({ item, pool: poolOf(item), shared: 0 }));
  for await (const [, fingerprints] of eachPart(candidate)) {
    for (const search of searches) search.shared += countRecords(fingerprints.filter((one) => search.pool.take(one)));
  }
  return new Map(searches.map(({ item, shared }) => [item, shared]));
}

export async function* eachPart({ parts, layout, signal }: Candidate): AsyncGenerator<[number, BigUint64Array]> {
  for (const number of parts.numbers) {
    await setImmediate(undefined, { signal });
    yield [number, fingerprintsOf(parts.read(number), layout)];
  }
}
