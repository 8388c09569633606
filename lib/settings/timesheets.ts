import * as v from "valibot";
import { DATE_ORDERS } from "../formats/dates.ts";
import { type Feed, feedKeys } from "./feed.ts";
import { amount, count, folderOr, secret, text, textOrList } from "./values.ts";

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

const tlsFiles = v.pipe(
  v.strictObject({ ca_file: v.optional(text), certificate_file: v.optional(text), key_file: v.optional(text) }),
  v.check((files) => !files.certificate_file === !files.key_file, "needs both certificate_file and key_file"),
);

const tlsSwitch = v.pipe(
  v.boolean('must be true, false or a table such as { ca_file = "ca.pem" }'),
  v.transform((on): v.InferOutput<typeof tlsFiles> | undefined => on ? {} : undefined),
);

const MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

const sasl = v.strictObject({
  mechanism: v.pipe(text, v.toUpperCase(), v.picklist(MECHANISMS, `must be one of ${MECHANISMS.join(", ")}`)),
  username: text,
  password: secret,
});

const kafka = v.strictObject({
  brokers: v.pipe(
    textOrList,
    v.everyItem((broker) => /^(\[.+\]|[^\s:/,]+)(:\d+)?$/.test(broker), 'must be a list such as ["host:9092"]'),
  ),
  topic: v.pipe(text, v.regex(/^[\w.-]+$/, "must have only letters, digits, dots, dashes and underscores")),
  tls: v.optional(v.lazy((input) => typeof input === "object" ? tlsFiles : tlsSwitch)),
  sasl: v.optional(sasl),
});

export type KafkaDestination = v.InferOutput<typeof kafka>;

export const timesheetDestination = folderOr(kafka);

export type TimesheetFeed = Feed & v.InferOutput<typeof timesheetFeed>;
