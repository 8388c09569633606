import { Rejection } from "../errors.ts";
import { counted, quote } from "../text.ts";
import { parseFirstRecord } from "./csv-records.ts";
import { countLineEnds } from "./text.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 50;
const MAX_REMEMBERED_KEYS = 200;
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t|]*$/i;

export interface Header {
  delimiter: string;
  /** The cells as written, a trailing empty one included. */
  headings: string[];
  line: number;
  /** The line after the header, which may itself span lines. */
  nextLine: number;
}

/** A feed's files repeat their headings, and in a small file these are much of the work. */
const keys = new Map<string, string>();

/** "Unit Price", "unit_price" and "UNITPRICE" are one heading. */
export function headingKey(heading: string): string {
  if (keys.size > MAX_REMEMBERED_KEYS) keys.clear();
  return keys.getOrInsertComputed(
    heading,
    () => heading.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}%]/gu, "") || heading,
  );
}

/**
 * Finds the line that holds the `required` headings, and so the delimiter too. With none required, it is the first
 * of the widest lines.
 */
export function findHeader(start: string, required: string[]): Header {
  let best: { header: Header; missing: string[]; score: number } | undefined;
  for (const header of candidates(start)) {
    const found = header.headings.map(headingKey);
    const missing = required.filter((name) => !found.includes(headingKey(name)));
    if (required.length > 0 && missing.length === 0) return withoutRepeats(header);
    const score = required.length > 0 ? -missing.length : found.filter(Boolean).length;
    if (!best || score > best.score) best = { header, missing, score };
  }
  if (!best) throw new Rejection(start.trim() === "" ? "The file is empty" : "The file has no row of headings");
  if (required.length === 0) return withoutRepeats(best.header);
  throw missingColumns(best.header, best.missing);
}

export function missingColumns({ line, headings }: Header, missing: string[]): Rejection {
  const found = headings.slice(0, 30).map(quote).join(", ");
  return Rejection.of({
    line,
    message: `${counted(missing.length, "missing column")}: ${missing.join(", ")}. The headings are ${found}`,
  });
}

function* candidates(start: string): Generator<Header> {
  let delimiters = DELIMITERS;
  let offset = 0;
  for (const [index, text] of start.split("\n", MAX_TITLE_LINES + 1).entries()) {
    const declared = text.match(SEPARATOR_LINE)?.[1];
    if (declared) delimiters = [declared];
    const present = delimiters.filter((delimiter) => text.includes(delimiter) || text.includes('"'));
    for (const delimiter of declared ? [] : present.length > 0 ? present : delimiters.slice(0, 1)) {
      const cells = text.includes('"') ? parseFirstRecord(start.slice(offset), delimiter) ?? [] : text.split(delimiter);
      const headings = cells.map((cell) => cell.trim());
      if (!headings.some(Boolean)) continue;
      yield { delimiter, headings, line: index + 1, nextLine: index + 2 + countLineEnds(cells.join()) };
    }
    offset += text.length + 1;
  }
}

function withoutRepeats(header: Header): Header {
  const seen = new Set<string>();
  for (const heading of header.headings.filter(Boolean)) {
    if (seen.has(heading.toLowerCase())) throw repeatedHeading(header, heading);
    seen.add(heading.toLowerCase());
  }
  return header;
}

export function repeatedHeading({ line }: Header, heading: string): Rejection {
  return Rejection.of({ line, value: heading, message: "is a repeated heading; give each column a name of its own" });
}
