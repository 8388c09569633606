import * as v from "valibot";
import { type Feed, feedKeys } from "./feed.ts";
import { flag, text } from "./values.ts";

export const intakeFeed = v.strictObject({
  ...feedKeys,
  mapper: text,
  skip_bad_rows: v.optional(flag, false),
});

export type IntakeFeed = Feed & v.InferOutput<typeof intakeFeed>;
