/** Rows that a file may have moved to days that no earlier version covered. They are never taken back unasked. */
import { covers, daysBetween, daysOf } from "./days.ts";
import { type History, type Publication, type PublishedRow, stands } from "./history.ts";
import type { Overlap } from "./overlap.ts";
import { type Row, siteKey } from "./row.ts";

const DATE_IN_NAME = /20\d\d\D?\d\d\D?\d\d|\d\d\D?\d\d\D?20\d\d/;

type Origin = Pick<Publication, "feed" | "fileName">;

/** A name with a date stands for one report, while `export.csv` may be the name of every day's. */
export function isDated(fileName: string): boolean {
  return DATE_IN_NAME.test(fileName);
}

/** The published rows that the file's `changed` rows may replace, although they lie outside its period. */
export function misdatedRows(file: Origin, changed: Row[], overlap: Overlap, history: History): PublishedRow[] {
  if (overlap.repeated.size === 0) return rowsOfNamesake(file, changed, history);
  const outside = overlap.unexplained(changed).filter(({ date }) => !covers(overlap.period, date));
  // Whoever works on only one weekday loses it and gains it in a rolling week.
  const dates = new Set(changed.map(({ date }) => date));
  return outside.filter((row) => !dates.values().some((date) => daysBetween(row.date, date) === 7));
}

/** The rows of an earlier file of this name, if most of the new rows are the same but for their dates. */
function rowsOfNamesake({ feed, fileName }: Origin, changed: Row[], history: History): PublishedRow[] {
  const earlier = isDated(fileName) &&
    history.publications.findLast((other) => other.fileName === fileName && other.feed === feed);
  if (!earlier || daysOf(earlier).some((date) => namesDay(fileName, date))) return [];
  const rows = earlier.rows.filter(stands);
  const work = new Set(rows.map(workOf));
  return changed.filter((row) => work.has(workOf(row))).length > changed.length / 2 ? rows : [];
}

function namesDay(fileName: string, date: string): boolean {
  const [year, month, day] = date.split("-");
  const digits = fileName.replace(/\D/g, "");
  return [year + month + day, day + month + year, month + day + year].some((form) => digits.includes(form));
}

function workOf({ contractor, site, hours }: Row): string {
  return JSON.stringify([contractor, siteKey(site), hours]);
}
