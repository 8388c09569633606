import { type Context, Hono } from "hono";
import * as v from "valibot";
import { FILE_FILTERS } from "../../ledger/search.ts";
import { fileAt, type Hub } from "../hub.ts";
import { queryOf, rowId, runId } from "../request.ts";
import { feedsPage } from "./feeds.ts";
import { filePage } from "./file.ts";
import { filesPage, unmatchedPage } from "./files.ts";
import type { RunReport } from "../../ledger/jobs.ts";
import { orderRoutes } from "./order-routes.ts";

const text = v.string();
const outcome = v.picklist(FILE_FILTERS, `must be one of ${FILE_FILTERS.join(", ")}`);

export function pages(hub: Hub): Hono {
  const { settings, ledger, runner } = hub;
  async function followedRun(c: Context): Promise<RunReport | undefined> {
    const { run } = queryOf(c, { run: runId });
    return run ? await runner.report(run) : undefined;
  }
  return new Hono()
    .get("/", async (c) => c.html(await feedsPage(hub, await followedRun(c))))
    .get("/files", async (c) => {
      const search = queryOf(c, { text, feed: text, outcome, before: rowId });
      return c.html(await filesPage((await ledger.current()).sql, settings, search));
    })
    .get("/unmatched", async (c) => {
      return c.html(await unmatchedPage((await ledger.open()).sql, settings, queryOf(c, { text, feed: text })));
    })
    .get("/files/:id", async (c) => c.html(await filePage(hub, await fileAt(c, hub), await followedRun(c))))
    .route("/", orderRoutes(hub));
}
