import * as v from "valibot";
import { folderOr, succeeds, text, textOrList, url } from "./values.ts";

const ADDRESS = String.raw`[^\s@<>(),;:"]+@[^\s@<>(),;:"]+`;
const MAILBOX = new RegExp(`^(?:"?(?<name>[^<>"\r\n]*?)"? *<(?<named>${ADDRESS})>|(?<bare>${ADDRESS}))$`);

const mailbox = v.pipe(
  text,
  v.regex(MAILBOX, 'must be one address, such as "buyer@example.com" or "Buyer <buyer@example.com>"'),
  v.transform((value) => {
    const { name = "", named, bare } = value.match(MAILBOX)!.groups!;
    return { name, address: named ?? bare };
  }),
);

export const summary = v.strictObject({ from: mailbox, to: v.pipe(textOrList, v.array(mailbox)) });

export const summaryDestination = folderOr(v.strictObject({ url: url("smtp", "smtps"), ca_file: v.optional(text) }));

export const day = v.pipe(
  v.string("must be text"),
  v.check(
    (value) => /^[1-9]\d{3}-\d\d-\d\d$/.test(value) && succeeds(() => Temporal.PlainDate.from(value)),
    "must be a day of the calendar, written as YYYY-MM-DD",
  ),
);
