import type { Sql } from "../database/database.ts";
import type { Settings } from "../settings/settings.ts";
import { configuredJobs, type JobStatus, jobStatuses } from "../ledger/jobs.ts";
import type { LastingDatabase } from "./lasting-database.ts";
import type { Runner } from "./runner.ts";
import type { Schedule } from "./schedule.ts";

/** What the routes work with. */
export interface Hub {
  settings: Settings;
  ledger: LastingDatabase;
  runner: Runner;
  schedule: Schedule;
}

/** A run that has just been started is not in the ledger yet. */
export async function liveJobs({ settings, runner }: Hub, sql: Sql): Promise<JobStatus[]> {
  const jobs = await jobStatuses(sql, configuredJobs(settings));
  return jobs.map((status) => ({ ...status, isRunning: status.isRunning || runner.isRunning(status.job) }));
}
