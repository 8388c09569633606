import type { Sql } from "../database/database.ts";
import { markerNames, markerTest } from "../loop/candidates.ts";
import { type Feed, folderOf } from "../settings/feed.ts";
import { FILE_JOBS, type Settings } from "../settings/settings.ts";
import { unmatchedNames } from "../ledger/polls.ts";

export interface UnmatchedFiles {
  server: string;
  folder: string;
  feeds: string[];
  names: string[];
}

/** The files that the latest polls saw and that no feed will ever take, by folder. */
export async function unmatchedFiles(sql: Sql, settings: Settings): Promise<UnmatchedFiles[]> {
  const polls = await unmatchedNames(sql);
  const feeds = FILE_JOBS.flatMap((job) => settings.feedNames(job).map((name): Feed => settings.feed(name)));
  const folders = Map.groupBy(feeds.filter(({ pattern }) => pattern), ({ server, path }) => server + folderOf(path));
  return Array.from(folders.values(), (siblings) => {
    const names = siblings.map(({ name }) => name);
    const seen = new Set(names.flatMap((name) => polls.get(name) ?? []));
    const markerTests = siblings.map(markerTest);
    const isKnown = (name: string): boolean =>
      siblings.some((feed) => markerNames(feed, name)) || markerTests.some((isMarker) => isMarker(name));
    const [{ server, path }] = siblings;
    return { server, folder: folderOf(path), feeds: names, names: [...seen].filter((name) => !isKnown(name)).sort() };
  }).filter(({ names }) => names.length > 0);
}
