/** The buyers' pages. */
import { Hono } from "hono";
import * as v from "valibot";
import { csvOf } from "../../orders/csv.ts";
import { STATUSES } from "../../orders/order.ts";
import { EXPORT_COLUMNS, exportedOrders, orderById, SORT_KEYS } from "../../orders/search.ts";
import { day } from "../../settings/summary.ts";
import { today } from "../../text.ts";
import type { Hub } from "../hub.ts";
import { checked, found, givenQuery, idOf, queryOf, rowId } from "../request.ts";
import { mailPage } from "./mail.ts";
import { orderPage } from "./order.ts";
import { ordersPage } from "./orders.ts";

const text = v.string();
const ordinal = v.pipe(text, v.regex(/^[1-9]\d{0,6}$/, "must be a number from 1"), v.transform(Number));
const oneOf = <const Word extends string>(words: readonly Word[]): v.GenericSchema<Word> =>
  v.picklist(words, `must be one of ${words.join(", ")}`);

const SEARCH = {
  text,
  supplier: text,
  status: oneOf(STATUSES),
  date: day,
  from: day,
  to: day,
  file: rowId,
  sort: oneOf(SORT_KEYS),
  direction: oneOf(["ascending", "descending"]),
};

export function orderRoutes({ settings, ledger }: Hub): Hono {
  const { timezone } = settings;
  return new Hono()
    .get("/orders", async (c) => {
      const { page = 1, ...search } = queryOf(c, { ...SEARCH, page: ordinal });
      return c.html(await ordersPage((await ledger.open()).sql, timezone, search, page));
    })
    .get("/orders.csv", async (c) => {
      // A file that left out a mistyped filter would look right, so this refuses where the page only warns.
      const search = checked(v.partial(v.object(SEARCH)), givenQuery(c));
      const orders = await exportedOrders((await ledger.open()).sql, search);
      return c.body(ReadableStream.from(csvOf(EXPORT_COLUMNS, orders)), 200, {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": 'attachment; filename="orders.csv"',
      });
    })
    .get("/orders/:id", async (c) => {
      const { sql } = await ledger.open();
      const order = found(await orderById(sql, idOf(c, rowId, "order")), "order");
      const view = queryOf(c, { version: ordinal, text, page: ordinal, changes: ordinal });
      return c.html(await orderPage(sql, timezone, order, view));
    })
    .get("/mail", async (c) => {
      const { date = today(timezone), mail } = queryOf(c, { date: day, mail: rowId });
      return c.html(await mailPage((await ledger.current()).sql, settings, date, mail));
    });
}
