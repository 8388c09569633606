/** The routes that start a job, follow it, and act on a feed or a notifier. The page's buttons use the same ones. */
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as v from "valibot";
import { FILE_JOBS, type JobName, type Settings } from "../settings/settings.ts";
import { day } from "../settings/summary.ts";
import { flag } from "../settings/values.ts";
import { excuseLateness } from "../ledger/polls.ts";
import { dismissProblems } from "../ledger/problems.ts";
import { log } from "../log.ts";
import { dropHeld, endPause } from "../notify/intervene.ts";
import { Refused } from "../sources/source.ts";
import { counted } from "../text.ts";
import { configuredJobs } from "../ledger/jobs.ts";
import type { Hub } from "./hub.ts";
import { actorOf, checked, found, idOf, isBrowser, pageBefore, rowId, runId } from "./request.ts";
import { carryNotice } from "./notices.ts";
import { AlreadyRunning } from "./runner.ts";

export function actions({ settings, ledger, runner, token, userHeader }: Hub): Hono {
  function feedOf(c: Context): string {
    const feed = c.req.param("feed")!;
    return found(FILE_JOBS.some((job) => settings.has(job, feed)) ? feed : undefined, "feed");
  }

  function notifierOf(c: Context): string {
    return found(settings.notifierNames().find((name) => name === c.req.param("name")), "notifier");
  }

  async function answer(c: Context, text: string, json: object): Promise<Response> {
    if (!isBrowser(c)) return c.json(json);
    await carryNotice(c, token, { tone: "good", text });
    return c.redirect(pageBefore(c), 303);
  }

  return new Hono()
    .post("/jobs/:job/run", async (c) => {
      const job = found(configuredJobs(settings).find((job) => job === c.req.param("job")), "job in the settings");
      const starting = runner.start(job, argumentsOf(checked(flagsOf(settings, job), await bodyOf(c))));
      if (!isBrowser(c)) return starting.then((runId) => c.json({ runId }, 202, { Location: `/runs/${runId}` }));
      const run = await starting.catch(async (error) => {
        if (!(error instanceof AlreadyRunning)) throw error;
        await carryNotice(c, token, { tone: "warn", text: `${error.message}, so no other run was started.` });
        return error.runId;
      });
      const [path] = pageBefore(c).match(/^\/files\/\d+/) ?? ["/"];
      return c.redirect(`${path}?run=${run}`, 303);
    })
    .get("/runs/:id", async (c) => c.json(found(await runner.report(idOf(c, runId, "run")), "run")))
    .post("/feeds/:feed/dismiss", async (c) => {
      const problems = { feed: feedOf(c), ...checked(v.strictObject({ lastId: rowId }), await bodyOf(c)) };
      const dismissed = await dismissProblems((await ledger.open()).sql, problems, actorOf(c, userHeader));
      return answer(c, `Dismissed ${counted(dismissed, "problem")}.`, { dismissed });
    })
    .post("/feeds/:feed/excuse", async (c) => {
      const feed = feedOf(c);
      await excuseLateness((await ledger.open()).sql, feed);
      log.info("A late file was dismissed", { feed, actor: actorOf(c, userHeader) });
      return answer(c, `No file is expected for ${feed} until its next due time.`, { feed, excused: true });
    })
    .post("/notifiers/:name/retry", async (c) => {
      const notify = notifierOf(c);
      if (!await endPause(await ledger.open(), notify)) throw beingSent(notify);
      return answer(c, `The events for ${notify} are tried again now.`, { notify, retried: true });
    })
    .post("/notifiers/:name/drop", async (c) => {
      const [notify, { upTo }] = [notifierOf(c), checked(v.strictObject({ upTo: rowId }), await bodyOf(c))];
      if (!await dropHeld(await ledger.open(), notify, upTo)) throw beingSent(notify);
      log.info("Held events were given up", { notify, upTo, actor: actorOf(c, userHeader) });
      return answer(c, `The held events will not be sent to ${notify}.`, { notify, dropped: true });
    });
}

function beingSent(notify: string): Error {
  return new Refused(`Events are being sent to ${notify} at this moment; try again shortly`);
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
