/** The routes that start a job, follow it, and retry a file. The page's buttons use the same ones. */
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as v from "valibot";
import { retryFile } from "../pipeline/retry.ts";
import type { JobName, Settings } from "../settings/settings.ts";
import { day } from "../settings/summary.ts";
import { flag } from "../settings/values.ts";
import { filesById } from "../ledger/files.ts";
import { configuredJobs } from "../ledger/jobs.ts";
import type { Hub } from "./hub.ts";
import { checked, found, idOf, isBrowser, rowId, runId } from "./request.ts";

export function actions({ settings, ledger, runner }: Hub): Hono {
  return new Hono()
    .post("/jobs/:job/run", async (c) => {
      const job = found(configuredJobs(settings).find((job) => job === c.req.param("job")), "job in the settings");
      const flags = checked(flagsOf(settings, job), await bodyOf(c));
      const runId = await runner.start(job, argumentsOf(flags));
      return isBrowser(c) ? c.redirect(`/?run=${runId}`, 303) : c.json({ runId }, 202, { Location: `/runs/${runId}` });
    })
    .get("/runs/:id", async (c) => c.json(found(await runner.report(idOf(c, runId, "run")), "run")))
    .post("/files/:id/retry", async (c) => {
      const database = await ledger.open();
      const { id, feed, name } = found((await filesById(database.sql, [idOf(c, rowId, "file")]))[0], "file");
      await retryFile(settings, database, id);
      return isBrowser(c) ? c.redirect(`/files/${id}`, 303) : c.json({ id, feed, name, retried: true });
    });
}

/** The job's own flags and no others: `config` would let a caller run any mapper on the machine. */
function flagsOf(
  settings: Settings,
  job: JobName,
): v.GenericSchema<unknown, Record<string, string | boolean | undefined>> {
  if (job === "summary") return v.strictObject({ date: v.optional(day), force: v.optional(flag) });
  const feeds = settings.feedNames(job);
  return v.strictObject({ feed: v.optional(v.picklist(feeds, `must be one of ${feeds.join(", ")}`)) });
}

function argumentsOf(flags: Record<string, string | boolean | undefined>): string[] {
  return Object.entries(flags).filter(([, value]) => value)
    .map(([name, value]) => value === true ? `--${name}` : `--${name}=${value}`);
}

/** JSON whatever its stated type, since `curl -d` calls it a form. */
async function bodyOf(c: Context): Promise<unknown> {
  if (isBrowser(c)) return await c.req.parseBody();
  if ((await c.req.text()).trim() === "") return {};
  const body = await c.req.json().catch(() => undefined);
  if (body?.constructor === Object) return body;
  throw new HTTPException(400, { message: 'The body must be a JSON object, such as {"feed": "harbor"}' });
}
