import { runFileJob } from "../lib/commands/job.ts";
import { timesheetHandler } from "../lib/timesheets/handler.ts";

await runFileJob(
  "timesheets",
  "Checks each timesheet file as a whole, publishes its valid rows exactly once, and quarantines a file that fails.",
  timesheetHandler,
);
