/** `GET /events`, for programs that would rather ask than be told. */
import type { Context } from "hono";
import * as v from "valibot";
import { lastPosition, readEvents } from "../ledger/events.ts";
import { eventType } from "../settings/notify.ts";
import type { Hub } from "./hub.ts";
import { checked, rowId } from "./request.ts";
import { HTTPException } from "hono/http-exception";

const MAX_LIMIT = 1000;
const LIMIT_MESSAGE = `must be from 1 to ${MAX_LIMIT}`;

const list = v.pipe(v.string(), v.transform((text) => text.split(",")));

const query = v.object({
  after: v.optional(rowId, "0"),
  limit: v.optional(
    v.pipe(rowId, v.toNumber(), v.minValue(1, LIMIT_MESSAGE), v.maxValue(MAX_LIMIT, LIMIT_MESSAGE)),
    "100",
  ),
  on: v.optional(v.pipe(list, v.array(eventType))),
  feeds: v.optional(list),
});

export async function eventsRoute(c: Context, { ledger }: Hub): Promise<Response> {
  const wanted = checked(query, Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value)));
  const { sql } = await ledger.open();
  const upTo = await lastPosition(sql);
  // As after a restore from a backup. To answer "nothing new" would hide the events up to the cursor.
  if (BigInt(wanted.after) > BigInt(upTo)) {
    throw new HTTPException(400, { message: `after lies beyond the latest event, which is ${upTo}` });
  }
  return c.json(await readEvents(sql, { ...wanted, upTo }));
}
