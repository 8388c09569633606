import { runFileJob } from "../lib/cli/run-job.ts";
import type { FileJob } from "../lib/pipeline/job.ts";
import { timesheetDestination, type TimesheetFeed, timesheetFeed } from "../lib/settings/timesheets.ts";
import { checkTimesheets } from "../lib/timesheets/check.ts";
import { timesheetHandler } from "../lib/timesheets/handler.ts";
import { previewTimesheet } from "../lib/timesheets/preview.ts";

export const timesheets: FileJob<TimesheetFeed> = {
  name: "timesheets",
  help:
    "Checks each timesheet file as a whole, publishes its valid rows exactly once, and quarantines a file that fails.",
  keys: timesheetFeed,
  destination: timesheetDestination,
  claimSize: 100,
  preview: (upload, feed, settings) => previewTimesheet(settings, feed, upload),
  open: timesheetHandler,
  async tidy(run, feed) {
    await using handler = await timesheetHandler(run, feed);
    await handler.tidy();
  },
  doctor: (feed, settings) => checkTimesheets(settings, feed),
};

if (import.meta.main) await runFileJob(timesheets);
