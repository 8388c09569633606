/** Says what a file would change in what was published. */
import { Rejection } from "../errors.ts";
import { andMore } from "../text.ts";
import type { Correction } from "./corrections.ts";
import { describeFault, describeRow, MAX_LISTED, NOTHING_PUBLISHED } from "./reports.ts";

const MAX_NAMED_ROWS = 5;
const BOTH_DAYS =
  "Vendor: if both days were worked, send the file with both rows, or send the new rows alone under a name of their own.";

type DoubtedCorrection = Correction & { doubt?: string };

export function correctionsHeld(corrections: DoubtedCorrection[], feed: string): Rejection {
  const lines = corrections.slice(0, MAX_LISTED).map((correction) => describeCorrection(correction, feed));
  const hidden = corrections.find(({ earlier }) => earlier.some(({ publication }) => publication.feed !== feed));
  return new Rejection(`The file changes what was already published: ${lines[0]}`, [
    ...lines,
    ...andMore(corrections.length, lines.length),
    "",
    NOTHING_PUBLISHED,
    "Vendor: if these changes are meant, ask for them to be approved. If not, send the file again without them.",
    ...corrections.some(({ kind }) => kind === "date") ? [BOTH_DAYS] : [],
    `Operator: \`filehub approve --feed ${feed} FILE_NAME\` publishes this file with these changes.`,
  ], hidden && `(${describeCorrection(hidden)})`);
}

/** `reader` is the feed whose vendor will read it. Without one it is for operators, who may see everything. */
export function describeCorrection({ row, kind, earlier, doubt }: DoubtedCorrection, reader?: string): string {
  const named = earlier.slice(0, MAX_NAMED_ROWS).map((other) => describeRow(other, reader));
  const rows = [...named, ...andMore(earlier.length, named.length)].join(" and ");
  const [value, message] = {
    "hours": [row.hours, `differs from ${rows}`],
    "site": [row.site, `replaces ${rows}, with ${row.hours} hours`],
    "date": [row.date, `replaces ${rows}, with ${row.hours} hours`],
    "second site": [row.site, `adds ${row.hours} hours to ${rows}`],
  }[kind];
  return describeFault(row, { ...row.place, value, message: doubt ? `${message}; ${doubt}` : message });
}
