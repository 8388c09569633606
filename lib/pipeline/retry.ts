/** What an operator can do with a file: have it taken again, bring a corrected one, or set it aside. */
import { basename } from "node:path/posix";
import type { Database } from "../database/database.ts";
import { type Content, wholeSizeOf } from "../formats/content.ts";
import type { LocalCopy } from "../formats/local-copy.ts";
import { claim, openArrivals } from "../ledger/arrivals.ts";
import { keptCopy, writeCopy } from "../ledger/kept-copies.ts";
import { recordReleased, recordRetried, storedFile } from "../ledger/retries.ts";
import { RunResult } from "../ledger/run-result.ts";
import { reapDeadRuns } from "../ledger/runs.ts";
import { recordUndelivered } from "../ledger/undelivered.ts";
import { log } from "../log.ts";
import type { Settings } from "../settings/settings.ts";
import { markerNames } from "../sources/folder/names.ts";
import { Refused } from "../sources/source.ts";
import { Sources } from "../sources/sources.ts";
import { finishFiles } from "./finish.ts";

/** Has the next run take a rejected file again: from its source where that can offer it, else from our own copy. */
export async function retryFile(settings: Settings, database: Database, id: string): Promise<void> {
  const { sql } = database;
  await using lock = await database.tryLock(`retry ${id}`);
  if (!lock) throw new Refused("This file is being put back already");
  const file = await storedFile(sql, id);
  if (!file) throw new Refused(`The ledger has no file ${id}`);
  if (file.obstacle) throw new Refused(`${file.name} ${file.obstacle}`);
  const feed = settings.feed(file.feed);
  if (feed.pattern && !markerNames(feed, file.name)) {
    throw new Refused(`${file.name} no longer matches the pattern of the feed ${feed.name}`);
  }
  await using sources = new Sources(settings);
  const archive = sources.archiveOf(feed);
  // Where nothing is moved, our archive's copy is the one that an operator can have corrected.
  const prefersCopy = feed.after !== "move";
  const ourCopy = async (): Promise<LocalCopy | undefined> =>
    file.isKept ? await keptCopy(sql, id) : await archive?.current(file);
  using preferred = prefersCopy ? await ourCopy() : undefined;
  if (!preferred && await (await sources.of(feed)).putBack(sql, file)) await recordRetried(sql, id);
  else {
    using copy = preferred ?? await ourCopy();
    if (!copy) {
      throw new Refused(
        file.archivedPath
          ? `${file.name} is no longer at ${file.archivedPath}`
          : `No copy of ${file.name} is left; ask its sender for it`,
      );
    }
    await addFile(database, feed.name, file.name, await copy.content, file);
  }
  log.info("File put back", { feed: feed.name, file: file.name });
}

/**
 * Has the next run take `content` as a file of the feed, with nothing written to the feed's server. One that `replaces`
 * a rejected file takes its place in the order of arrival. Returns its id.
 */
export function addFile(
  { sql }: Database,
  feed: string,
  name: string,
  content: Content,
  replaces?: { id: string; place: string },
): Promise<string> {
  return sql.begin(async (transaction) => {
    const file = { name, size: await wholeSizeOf(content), modifiedMs: 0, markers: [] };
    const id = await recordReleased(transaction, feed, file, replaces?.place);
    if (!id) throw new Refused(`Another file named ${basename(name)} is waiting; try again once it has been taken`);
    await writeCopy(transaction, id, content);
    if (replaces) await recordRetried(transaction, replaces.id);
    return id;
  });
}

/** Rejects a file that fails or waits, so that it holds up no other. `retry` brings it back. */
export async function setAside(
  settings: Settings,
  database: Database,
  feedName: string,
  name: string,
): Promise<RunResult> {
  const feed = settings.feed(feedName);
  const run = {
    id: crypto.randomUUID(),
    job: settings.jobOf(feedName),
    settings,
    database,
    signal: database.locksLost,
  };
  await using _ = await database.tryLock(`run ${run.id}`);
  await reapDeadRuns(database);
  const file = (await openArrivals(database.sql, feedName)).get(name);
  if (!file) throw new Refused(`The feed ${feedName} has no failing or waiting file named ${name}`);
  if (!(await claim(run, feedName, [file])).has(name)) {
    throw new Refused(`A run is working on ${name}; try again after it`);
  }
  const report = "The file could not be delivered, and an operator has set it aside.";
  const reason = `Set aside by an operator. ${file.reason ?? ""}`.trim();
  await recordUndelivered(run, { id: file.id, outcome: "rejected", reason, report });
  await using sources = new Sources(settings);
  const result = new RunResult(run.job, run.id);
  await finishFiles({ run, result, feed, source: await sources.of(feed), archive: sources.archiveOf(feed) }, [file.id]);
  return result;
}
