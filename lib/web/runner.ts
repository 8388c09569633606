/** Runs each job as a process of its own, so that neither its load nor its crash touches the server. */
import { denoArguments } from "../tasks.js";
import { log } from "../log.ts";
import { reasonOf } from "../errors.ts";
import type { JobName, Settings } from "../settings/settings.ts";
import { succeeds } from "../settings/values.ts";
import { jobStatuses, type RunReport, runReport } from "../ledger/jobs.ts";
import type { LastingDatabase } from "./lasting-database.ts";

const MAX_UNRECORDED = 100;
/** A job gives itself 15 s to stop. */
const KILL_AFTER_MS = 18_000;

export class AlreadyRunning extends Error {
  override name = "AlreadyRunning";
}

interface ActiveRun {
  runId: string;
  child?: Deno.ChildProcess;
  ended?: Promise<void>;
}

export class Runner {
  readonly #active = new Map<JobName, ActiveRun>();
  /** Runs that failed while the database was away. */
  readonly #unrecorded = new Map<string, RunReport>();
  #isStopping = false;

  constructor(private readonly settings: Settings, private readonly ledger: LastingDatabase) {}

  isRunning(job: JobName): boolean {
    return this.#active.has(job);
  }

  /** Returns the new run's id. */
  async start(job: JobName, flags: string[] = []): Promise<string> {
    if (this.isRunning(job)) throw new AlreadyRunning(`The job ${job} is already running`);
    const run: ActiveRun = { runId: crypto.randomUUID() };
    this.#active.set(job, run);
    try {
      const [{ isRunning }] = await jobStatuses((await this.ledger.current()).sql, [job]);
      if (isRunning) throw new AlreadyRunning(`The job ${job} is already running, in another process`);
      if (this.#isStopping) throw new Error("The server is stopping");
      run.child = this.#spawn(job, run.runId, flags);
    } catch (error) {
      this.#active.delete(job);
      throw error;
    }
    run.ended = this.#follow(job, run.runId, run.child).finally(() => this.#active.delete(job));
    return run.runId;
  }

  async report(runId: string): Promise<RunReport | undefined> {
    const [job] = this.#active.entries().find(([, run]) => run.runId === runId) ?? [];
    if (job) return { job, runId, files: [], errors: [], status: "running" };
    return this.#unrecorded.get(runId) ?? await runReport((await this.ledger.current()).sql, runId);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    // The signal fails if the process has only just ended.
    const send = (signal: Deno.Signal): void =>
      this.#active.forEach(({ child }) => succeeds(() => child?.kill(signal)));
    send("SIGTERM");
    const deadline = setTimeout(send, KILL_AFTER_MS, "SIGKILL");
    await Promise.all(this.#active.values().map(({ ended }) => ended));
    clearTimeout(deadline);
  }

  #spawn(job: JobName, runId: string, flags: string[]): Deno.ChildProcess {
    return new Deno.Command(Deno.execPath(), {
      args: [...denoArguments(job), `--config=${this.settings.file}`, "--json", ...flags],
      env: { FILEHUB_RUN_ID: runId },
      stdin: "null",
      stdout: "piped",
    }).spawn();
  }

  /** A run records itself, unless it ends too early for that, as over wrong settings. */
  async #follow(job: JobName, runId: string, child: Deno.ChildProcess): Promise<void> {
    const startedAt = new Date();
    const printed = await new Response(child.stdout).json().catch(() => undefined);
    const { success, code, signal } = await child.status;
    if (success) return;
    log.error("A run failed", { job, runId, exit: signal ?? code });
    const errors = printed?.errors ?? [{ reason: `The job's process ended with ${signal ?? `exit code ${code}`}` }];
    const result = { job, runId, files: [], errors };
    try {
      await (await this.ledger.current()).sql`
        insert into filehub_runs (id, job, status, started_at, finished_at, result)
        values (${runId}, ${job}, 'failed', ${startedAt}, ${new Date()}, ${JSON.stringify(result)}::text::jsonb)
        on conflict do nothing`;
    } catch (error) {
      log.warn("A failed run could not be recorded", { runId, reason: reasonOf(error) });
      this.#unrecorded.set(runId, { ...result, status: "failed" });
      if (this.#unrecorded.size > MAX_UNRECORDED) this.#unrecorded.delete(this.#unrecorded.keys().next().value!);
    }
  }
}
