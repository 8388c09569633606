import * as v from "valibot";
import { mailbox, mailboxes } from "./mail.ts";
import { succeeds } from "./values.ts";

export const summary = v.strictObject({ from: mailbox, to: mailboxes });

export const day = v.pipe(
  v.string("must be text"),
  v.check(
    (value) => /^[1-9]\d{3}-\d\d-\d\d$/.test(value) && succeeds(() => Temporal.PlainDate.from(value)),
    "must be a day of the calendar, written as YYYY-MM-DD",
  ),
);
