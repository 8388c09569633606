import { describeProblem } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { rowJson } from "./row.ts";
import { rulesOf } from "./rules.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";
import { Timesheet } from "./timesheet.ts";
import { contentOf } from "../pipeline/one-document.ts";
import type { Upload } from "../pipeline/job.ts";

export interface TimesheetPreview {
  /** The values of the messages. */
  rows: unknown[];
  withheld: { line: number; contractor_id: string; problems: string[] }[];
  absent: string[];
}

/** What a local file would publish, if none of its rows had been published before. */
export async function previewTimesheet(
  settings: Settings,
  feed: TimesheetFeed,
  upload: Upload,
): Promise<TimesheetPreview> {
  const { valid, withheld, absent } = await Timesheet.read(await contentOf(upload), await rulesOf(settings, feed));
  return {
    rows: valid.map((row) => JSON.parse(rowJson(row))),
    withheld: withheld.map(({ line, contractor, problems }) => ({
      line,
      contractor_id: contractor,
      problems: problems.map(describeProblem),
    })),
    absent,
  };
}
