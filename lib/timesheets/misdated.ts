/** Rows that a file may have moved to days that no earlier version covered. They are never taken back unasked. */
import { covers, daysBetween, type Period, WEEK } from "./days.ts";
import { dateIn, dateNear, digitsOf, isCalledCorrection, isCalledVersion } from "./file-names.ts";
import { type History, type Publication, type PublishedRow, stands } from "./history.ts";
import type { Overlap } from "./overlap.ts";
import type { Row } from "./row.ts";

interface Arrival extends Pick<Publication, "feed" | "fileName"> {
  /** It neither repeats nor releases a row of another file. */
  standsAlone: boolean;
}

/** The published rows that the file's `changed` rows may replace, although they lie outside its period. */
export function misdatedRows(file: Arrival, changed: Row[], overlap: Overlap, history: History): PublishedRow[] {
  // Whoever works on only one weekday loses it and gains it in a rolling week.
  const dates = new Set(changed.map(({ date }) => date));
  const swapped = overlap.unexplained(changed)
    .filter((row) => !dates.values().some((date) => daysBetween(row.date, date) === WEEK));
  const redated = namesakesOf(file, overlap.period, history).map(({ rows }) => rows.filter(stands))
    .findLast((rows) => isMostlyAmong(changed, rows)) ?? [];
  return [...new Set([...swapped, ...redated])].filter(({ date }) => !covers(overlap.period, date));
}

/** The earlier files of which this one may be a later version, to judge by their names. The oldest is first. */
function namesakesOf({ feed, fileName, standsAlone }: Arrival, period: Period, history: History): Publication[] {
  const own = history.publications.filter((other) => other.feed === feed);
  const date = dateNear(fileName, period);
  const ofDate = date ? own.filter((other) => digitsOf(other.fileName).includes(date)) : [];
  const ofName = ofDate.filter((other) => other.fileName === fileName);

  // A later day under the same date may simply be the week's next, and is sure to be once there have been several.
  const [only, another] = ofName.length > 0 ? ofName : ofDate;
  const isPutRight = only && !another && (
    (dateIn(fileName, period) && !dateIn(fileName, only)) || (only.fileName === fileName && period.first < only.first)
  );
  const versions = ofDate.filter((other) => isCalledVersion(fileName, other.fileName));
  // After a quarantine, a correction is most likely of the file that was never published.
  const corrected = isCalledCorrection(fileName) && !history.hasQuarantined
    ? own.filter((other) => isCalledCorrection(fileName, other.fileName))
    : [];
  const inOrder = (publications: Publication[]): Publication[] =>
    publications.toSorted((a, b) => Number(a.arrivalId) - Number(b.arrivalId));
  return [...standsAlone ? [...inOrder(corrected), ...inOrder(versions)] : [], ...isPutRight ? [only] : []];
}

function isMostlyAmong(rows: Row[], others: Row[]): boolean {
  const workOf = ({ contractor, hours }: Row): string => `${hours} ${contractor}`;
  const work = new Set(others.map(workOf));
  return rows.filter((row) => work.has(workOf(row))).length > rows.length / 2;
}
