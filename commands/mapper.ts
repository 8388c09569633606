import { assertFile, runCommand } from "../lib/cli/command.ts";
import { SettingsError } from "../lib/errors.ts";
import { draftMapper } from "../lib/orders/draft/draft.ts";
import { draftTimesheetMapper, looksLikeTimesheet } from "../lib/timesheets/draft.ts";

await runCommand({
  usage: "mapper SAMPLE [--for JOB] [--encoding NAME]",
  help: `Prints a draft mapper for a sample order file or timesheet, and marks what it could not decide.

  --for JOB       intake or timesheets, if the sample's headings do not show which
  --encoding NAME the sample's encoding, if it is not UTF-8`,
  options: { for: { type: "string" }, encoding: { type: "string" } },
  arguments: [1, 1],
}, async ({ for: job, encoding }, [path]) => {
  if (job && !["intake", "timesheets"].includes(job)) throw new SettingsError("--for must be intake or timesheets");
  await assertFile(path);
  const isTimesheet = job ? job === "timesheets" : await looksLikeTimesheet(path, encoding);
  console.log("%s", await (isTimesheet ? draftTimesheetMapper : draftMapper)(path, encoding));
});
