/** Rows that a file may have moved to days that no earlier version covered. They are never taken back unasked. */
import { basename } from "node:path/posix";
import { addDays, covers, daysBetween, daysOf, type Period } from "./days.ts";
import { type History, type Publication, type PublishedRow, stands } from "./history.ts";
import type { Overlap } from "./overlap.ts";
import { type Row, siteKey } from "./row.ts";

const WEEK = 7;
const REVISION_MARK =
  /[-_. ]*(correct[a-z]*|fix(ed)?|amended|revised|updated|resen[dt]|(v|rev)\d{1,2}|\(\d\))(?=\.\w+$)/i;

type Origin = Pick<Publication, "feed" | "fileName">;

/** A name with a date near its period stands for one report, while `export.csv` may be the name of every day's. */
export function isDated(fileName: string, { first, last }: Period): boolean {
  return namesDayOf(fileName, { first: addDays(first, -WEEK), last: addDays(last, WEEK) });
}

/** "hours-2024-01-15.csv" for "hours-2024-01-15-corrected.csv". */
export function originalName(fileName: string): string {
  return fileName.replace(REVISION_MARK, "");
}

/** The published rows that the file's `changed` rows may replace, although they lie outside its period. */
export function misdatedRows(file: Origin, changed: Row[], overlap: Overlap, history: History): PublishedRow[] {
  // Whoever works on only one weekday loses it and gains it in a rolling week.
  const dates = new Set(changed.map(({ date }) => date));
  const swapped = overlap.unexplained(changed)
    .filter((row) => !dates.values().some((date) => daysBetween(row.date, date) === WEEK));
  return [...new Set([...swapped, ...rowsOfNamesake(file, changed, overlap.period, history)])]
    .filter(({ date }) => !covers(overlap.period, date));
}

/** The rows of the one earlier file of this name or its original, if most of the new rows are the same but for their dates. */
function rowsOfNamesake({ feed, fileName }: Origin, changed: Row[], period: Period, history: History): PublishedRow[] {
  const named = (name: string): Publication[] =>
    history.publications.filter((other) => other.fileName === name && other.feed === feed);
  const originals = originalName(fileName) === fileName ? [] : named(originalName(fileName));
  const [earlier, another] = originals.length > 0 ? originals : named(fileName);
  if (!earlier || another || !isDated(fileName, period)) return [];
  // A later day under the same name may simply be the week's next.
  const isNowRight = namesDayOf(fileName, period) && !namesDayOf(fileName, earlier);
  if (originals.length === 0 && !isNowRight && period.first >= earlier.first) return [];
  const rows = earlier.rows.filter(stands);
  const work = new Set(rows.map(workOf));
  return changed.filter((row) => work.has(workOf(row))).length > changed.length / 2 ? rows : [];
}

function namesDayOf(fileName: string, period: Period): boolean {
  const digits = basename(fileName).replace(/\D/g, "");
  return digits.length >= 6 && daysOf(period).some((date) => {
    const [year, month, day] = date.split("-");
    const forms = [year, year.slice(2)].flatMap((year) => [year + month + day, day + month + year, month + day + year]);
    return forms.some((form) => digits.includes(form));
  });
}

function workOf({ contractor, site, hours }: Row): string {
  return JSON.stringify([contractor, siteKey(site), hours]);
}
