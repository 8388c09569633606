import * as v from "valibot";
import { runJob } from "../lib/commands/job.ts";
import { SettingsError } from "../lib/errors.ts";
import { day, summary } from "../lib/settings/summary.ts";
import { today } from "../lib/status/format.ts";
import { openMailer } from "../lib/summary/mailer.ts";
import { sendSummary } from "../lib/summary/send.ts";

await runJob("summary", {
  usage: "summary [--date YYYY-MM-DD] [--force]",
  help: `Mails the day's orders, late arrivals and whatever needs attention. Each day's summary goes once.

  --date DAY      the day to report (default: today in the settings' timezone)
  --force         send it even if it has gone already`,
  options: { date: { type: "string" }, force: { type: "boolean" } },
}, (settings, { date = today(settings.timezone), force = false }) => {
  const { issues } = v.safeParse(day, date);
  if (issues) throw new SettingsError(`--date ${issues[0].message}`);
  const request = { ...settings.read(summary, "summary"), mailer: openMailer(settings), day: date, force };
  return (run) => sendSummary(run, request);
});
