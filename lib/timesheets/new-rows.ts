/** Sets a file against what was published before, so that nobody is paid twice. */
import { describeProblem, type Problem, Problems, Rejection } from "../errors.ts";
import { quote } from "../text.ts";
import type { Entry } from "./entries.ts";
import { dayKey, excessiveTotal, MAX_DAILY_HOURS, type Row, rowKey } from "./row.ts";
import type { Timesheet } from "./timesheet.ts";

export interface PublishedRow extends Row {
  fileName: string;
}

/**
 * The valid rows that are not among `published`, which holds the earlier rows of the file's contractors and days. Rows
 * that would take a day past its hours are marked invalid in `timesheet`.
 */
export function newRows(timesheet: Timesheet, published: PublishedRow[]): Entry[] {
  if (published.length === 0) return timesheet.valid;
  const byKey = new Map(published.map((row) => [rowKey(row), row]));
  const byDay = Map.groupBy(published, dayKey);
  const isNew = (entry: Entry): boolean => !byKey.has(rowKey(entry));
  const fresh = timesheet.valid.filter(isNew);

  const conflicts = [...changedHours(timesheet, byKey), ...changedSites(timesheet, fresh, published)];
  if (conflicts.length > 0) {
    const message = `The file changes what was already published: ${describeProblem(conflicts[0])}`;
    throw new Rejection(message, [...new Problems(conflicts).describe(), "", CONFLICT_ADVICE]);
  }

  for (const [day, entries] of Map.groupBy(fresh, dayKey)) {
    const total = excessiveTotal([...entries, ...byDay.get(day) ?? []]);
    for (const { line, date, problems } of total ? entries : []) {
      const message = `with those already published, the contractor's hours on ${date} add up to ${total}`;
      problems.push({ line, message: `${message}, past ${MAX_DAILY_HOURS}` });
    }
  }
  timesheet.assertFewInvalid();

  const rows = timesheet.valid.filter(isNew);
  if (rows.length > 0) return rows;
  const { fileName } = byKey.get(rowKey(timesheet.valid[0]))!;
  throw timesheet.rejection(`Nothing new: every valid row was already published, the first from ${quote(fileName)}`);
}

const CONFLICT_ADVICE = "Nothing in this file was published. A published row can be corrected only in payroll itself.";

function changedHours({ entries }: Timesheet, byKey: Map<string, PublishedRow>): Problem[] {
  return entries.flatMap((entry) => {
    const earlier = byKey.get(rowKey(entry));
    if (!earlier || entry.hours === "" || entry.hours === earlier.hours) return [];
    const message = `differs from the ${describe(earlier)}`;
    return { line: entry.line, column: "hours_worked", value: entry.hours, message };
  });
}

/**
 * In a file sent again, a new row that takes the place of a published one is the same work under another site code. A
 * file that repeats no published row is a separate report, and may add a second site to a day.
 */
function changedSites({ entries }: Timesheet, fresh: Entry[], published: PublishedRow[]): Problem[] {
  const listed = new Set(entries.map(rowKey));
  const unlisted = published.filter((row) => !listed.has(rowKey(row)));
  if (unlisted.length === published.length) return [];
  const byDay = new Map(unlisted.map((row) => [dayKey(row), row]));
  return fresh.flatMap((entry) => {
    const earlier = byDay.get(dayKey(entry));
    if (!earlier) return [];
    const message = `replaces the ${describe(earlier)}; if both sites were worked, list both`;
    return { line: entry.line, column: "site_code", value: entry.site, message };
  });
}

function describe({ contractor, date, hours, site, fileName }: PublishedRow): string {
  return `${hours} hours of ${contractor} at ${quote(site)} on ${date}, published from ${quote(fileName)}`;
}
