import * as v from "valibot";
import { DATE_ORDERS } from "../formats/dates.ts";
import { type Feed, feedKeys } from "./feed.ts";
import { kafkaTopic } from "./kafka.ts";
import { amount, count, folderOr, text } from "./values.ts";

const roster = v.union(
  [text, v.pipe(v.array(v.pipe(v.string(), v.trim(), text)), v.nonEmpty("must not be an empty list"))],
  "must be a list of contractor ids in quotes, or the path of a CSV file",
);

export const timesheetFeed = v.strictObject({
  ...feedKeys,
  max_file_bytes: v.optional(count, 20_000_000),
  roster,
  expected_count: v.optional(count),
  max_invalid_percent: v.optional(v.pipe(amount, v.maxValue(100, "must be at most 100")), 5),
  date_order: v.optional(v.picklist(DATE_ORDERS, 'must be "DMY", "MDY" or "YMD"')),
  decimal_mark: v.optional(v.picklist([".", ","], 'must be "." or ","')),
  lost_receipts: v.optional(
    v.record(
      v.string(),
      v.picklist(["published", "dropped"], 'must be "published" or "dropped"'),
      'must be a table, such as { 17 = "published" }',
    ),
    {},
  ),
});

export const timesheetDestination = folderOr(kafkaTopic);

export type TimesheetFeed = Feed & v.InferOutput<typeof timesheetFeed>;
