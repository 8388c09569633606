/** Reads the ledger's runs. Call `reapDeadRuns` first, or a run that was killed shows as running. */
import type { Sql } from "../database/database.ts";
import type { RunResult } from "./run-result.ts";
import { type JobName, JOBS, type Settings } from "../settings/settings.ts";

/** What `--json` prints, and how the run stands. */
export interface RunReport extends Pick<RunResult, "job" | "runId" | "files" | "errors"> {
  status: "running" | "succeeded" | "failed";
}

export interface JobStatus {
  job: JobName;
  isRunning: boolean;
  lastSuccessAt: Date | null;
  /** These four tell of the latest run that has ended. */
  status: "succeeded" | "failed" | null;
  finishedAt: Date | null;
  seconds: number | null;
  error: string | null;
}

export function configuredJobs(settings: Settings): JobName[] {
  return JOBS.filter((job) => job === "summary" ? settings.has(job) : settings.feedNames(job).length > 0);
}

export async function jobStatuses(sql: Sql, jobs: JobName[]): Promise<JobStatus[]> {
  return await sql<JobStatus[]>`
    select job, latest.*,
      exists (select from filehub_runs where job = jobs.job and status = 'running') as "isRunning",
      (
        select finished_at from filehub_runs where job = jobs.job and status = 'succeeded'
        order by started_at desc limit 1
      ) as "lastSuccessAt"
    from unnest(${jobs}::text[]) with ordinality jobs (job, place)
    left join lateral (
      select status, finished_at as "finishedAt", extract(epoch from finished_at - started_at)::float8 as seconds,
        coalesce(
          result #>> '{errors,0,reason}',
          jsonb_path_query_first(result, '$.files[*] ? (@.outcome == "failed").reason') #>> '{}'
        ) as error
      from filehub_runs where job = jobs.job and status <> 'running' order by started_at desc limit 1
    ) latest on true
    order by place`;
}

export async function runReport(sql: Sql, runId: string): Promise<RunReport | undefined> {
  const [run] = await sql`select job, status, result from filehub_runs where id = ${runId}`;
  return run && { job: run.job, runId, files: [], errors: [], ...run.result, status: run.status };
}
