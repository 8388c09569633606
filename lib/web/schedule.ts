import { Cron } from "croner";
import * as v from "valibot";
import { schedule } from "../settings/serve.ts";
import { type JobName, JOBS, type Settings } from "../settings/settings.ts";
import { localTime } from "../text.ts";
import { configuredJobs } from "../ledger/jobs.ts";

export type Schedule = Map<JobName, Cron>;

/** The timers of `[schedule]`, not yet started. */
export function scheduleOf(settings: Settings): Schedule {
  const patterns = settings.read(v.optional(schedule, {}), "schedule");
  const jobs = JOBS.filter((job) => patterns[job]);
  const idle = jobs.find((job) => !configuredJobs(settings).includes(job));
  if (idle) throw settings.error(["schedule", idle], "names a job that has no section; add one, or remove this line");
  return new Map(jobs.map((job) => [job, new Cron(patterns[job]!, { timezone: settings.timezone })]));
}

export function describeSchedule(settings: Settings): string {
  const next = (cron: Cron): string => localTime(cron.nextRun()!, settings.timezone);
  return Array.from(scheduleOf(settings), ([job, cron]) => `${job} next at ${next(cron)}`).join(", ") || "it is empty";
}
