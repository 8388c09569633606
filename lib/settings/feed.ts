import { resolve } from "node:path/posix";
import * as v from "valibot";
import { amount, count, cron, succeeds, text, textOrList } from "./values.ts";

const pattern = v.pipe(
  text,
  v.check(
    (source) => succeeds(() => new RegExp(source)),
    String.raw`must be a regular expression in single quotes, such as '.*\.csv' for *.csv`,
  ),
  v.transform((source) => new RegExp(`^(?:${source.normalize()})$`, "is")),
);

const encoding = v.pipe(
  text,
  v.check((label) => succeeds(() => new TextDecoder(label)), 'must be an encoding, such as "windows-1252"'),
);

/** The keys of every feed. Each job adds its own, and may have another default for `max_file_bytes`. */
export const feedKeys = {
  server: text,
  path: v.optional(v.string("must be text in quotes"), ""),
  pattern: v.optional(pattern),
  marker: v.optional(textOrList),
  min_age: v.optional(amount, 30),
  processed: v.optional(text),
  errors: v.optional(text),
  encoding: v.optional(encoding),
  max_file_bytes: v.optional(count, 1_000_000_000),
  expect: v.optional(cron),
};

export const anyFeed = v.object(feedKeys);

export type FeedKeys = v.InferOutput<typeof anyFeed>;

/** What the loop needs to know of a feed, whatever its job. */
export interface Feed extends FeedKeys {
  name: string;
  processed: string;
  errors: string;
}

/** The first fault that lies between a feed's keys, as the key and what is wrong with it. */
export function feedFault(feed: Feed, isUrl: boolean): [key: string, message: string] | undefined {
  if (isUrl) return undefined;
  if (!feed.pattern) return ["pattern", String.raw`is missing; add one, such as '.*\.csv'`];
  for (const archive of ["processed", "errors"] as const) {
    if (folderOf(feed[archive]) === folderOf(feed.path)) return [archive, "must be another folder than path"];
  }
  const groups = new RegExp(`${feed.pattern.source}|`).exec("")!.length - 1;
  const unknown = feed.marker?.join().match(/\$\d/g)?.find((reference) => Number(reference[1]) > groups);
  if (unknown) return ["marker", `uses ${unknown}, but pattern has no such group in parentheses`];
}

export function folderOf(path: string): string {
  return resolve("/", path);
}
