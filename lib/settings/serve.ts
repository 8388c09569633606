import * as v from "valibot";
import { cron, secret, text } from "./values.ts";

export const schedule = v.strictObject({
  intake: v.optional(cron),
  transform: v.optional(cron),
  timesheets: v.optional(cron),
  summary: v.optional(cron),
});

export const serve = v.strictObject({
  listen: v.optional(text, "127.0.0.1:8080"),
  token: v.optional(secret),
});
