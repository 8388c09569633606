import { describeFault } from "./reports.ts";
import { rowJson } from "./row.ts";
import type { Timesheet } from "./timesheet.ts";

export interface TimesheetPreview {
  /** The values of the messages. */
  rows: unknown[];
  withheld: { line?: number; contractor_id: string; problems: string[] }[];
  absent: string[];
  notes?: string[];
}

/** What a file would publish, if none of its rows had been published before. */
export function previewOf(timesheet: Timesheet): TimesheetPreview {
  const { withheld, absent, notes } = timesheet;
  return {
    rows: timesheet.rows().map((row) => JSON.parse(rowJson(row))),
    withheld: withheld.map((entry) => ({
      line: entry.place.line,
      contractor_id: entry.contractor,
      problems: entry.problems.map((problem) => describeFault(entry, problem)),
    })),
    absent,
    ...notes.length > 0 && { notes },
  };
}
