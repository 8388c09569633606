import { type Context, Hono } from "hono";
import * as v from "valibot";
import { day } from "../../settings/summary.ts";
import { filesById } from "../../ledger/files.ts";
import { today } from "../../text.ts";
import { FILE_FILTERS, searchOrders } from "../../ledger/search.ts";
import type { Hub } from "../hub.ts";
import { found, idOf, queryOf, rowId, runId } from "../request.ts";
import { feedsPage } from "./feeds.ts";
import { filePage } from "./file.ts";
import { filesPage, unmatchedPage } from "./files.ts";
import type { RunReport } from "../../ledger/jobs.ts";
import { mailPage } from "./mail.ts";
import { orderPage, ordersPage } from "./orders.ts";

const text = v.string();
const outcome = v.picklist(FILE_FILTERS, `must be one of ${FILE_FILTERS.join(", ")}`);

export function pages(hub: Hub): Hono {
  const { settings, ledger, runner } = hub;
  const { timezone } = settings;
  async function followedRun(c: Context): Promise<RunReport | undefined> {
    const { run } = queryOf(c, { run: runId });
    return run ? await runner.report(run) : undefined;
  }
  return new Hono()
    .get("/", async (c) => {
      return c.html(await feedsPage(hub, await followedRun(c)));
    })
    .get("/files", async (c) => {
      const search = queryOf(c, { text, feed: text, outcome, before: rowId });
      return c.html(await filesPage((await ledger.current()).sql, settings, search));
    })
    .get("/unmatched", async (c) => {
      return c.html(await unmatchedPage((await ledger.open()).sql, settings, queryOf(c, { text, feed: text })));
    })
    .get("/files/:id", async (c) => {
      const { sql } = await ledger.current();
      const [file] = await filesById(sql, [idOf(c, rowId, "file")]);
      return c.html(await filePage(hub, found(file, "file"), await followedRun(c)));
    })
    .get("/orders", async (c) => {
      const search = queryOf(c, { text, date: day, file: rowId, before: rowId });
      return c.html(await ordersPage((await ledger.open()).sql, timezone, search));
    })
    .get("/orders/:id", async (c) => {
      const { sql } = await ledger.open();
      const { rows: [order] } = await searchOrders(sql, { id: idOf(c, rowId, "order") });
      return c.html(await orderPage(sql, timezone, found(order, "order"), queryOf(c, { after: rowId }).after));
    })
    .get("/mail", async (c) => {
      const { date = today(timezone) } = queryOf(c, { date: day });
      return c.html(await mailPage((await ledger.current()).sql, settings, date));
    });
}
