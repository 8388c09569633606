/** A feed with a new name and a new folder at once would take again every file that it had left on its server. */
import type { Sql } from "../../database/database.ts";
import { formerTakers, type Heir, type LeftFile } from "../../ledger/left-files.ts";
import type { Feed } from "../../settings/feed.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Folder } from "./neighbours.ts";

export function heirOf(settings: Settings, { feed, location }: Folder): Heir {
  return { feed: feed.name, location, formerly: feed.formerly, allFeeds: settings.allFeedNames() };
}

/** By a file's name: the question that it waits on. `unknown` are the files that this feed has never taken. */
export async function questionsOn(
  sql: Sql,
  { after }: Feed,
  heir: Heir,
  unknown: Pick<LeftFile, "name" | "size">[],
): Promise<Map<string, string>> {
  if (after !== "leave" || heir.formerly !== undefined) return new Map();
  const questionOn = (former: string): string =>
    `The feed ${former}, which has left the settings, took a file of the same name and size. If that was this feed, ` +
    `add formerly = "${former}" to it. If not, add formerly = false`;
  return new Map(
    (await formerTakers(sql, heir, unknown)).entries().map(([name, former]) => [name, questionOn(former)]),
  );
}
