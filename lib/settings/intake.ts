import * as v from "valibot";
import { feedKeys } from "./feed.ts";
import { count, flag, text } from "./values.ts";

export const intakeFeed = v.strictObject({
  ...feedKeys,
  max_file_bytes: v.optional(count, 1_000_000_000),
  mapper: text,
  skip_bad_rows: v.optional(flag, false),
});
