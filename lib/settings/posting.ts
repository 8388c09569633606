/** A transform's `deliver`. */
import * as v from "valibot";
import { webService } from "./http.ts";
import { count, folderOr } from "./values.ts";

export const transformDestination = folderOr(v.strictObject({
  ...webService.entries,
  concurrency: v.optional(v.pipe(count, v.maxValue(32, "must be at most 32")), 1),
}));
