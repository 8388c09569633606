/** Decides which of a folder's files have fully arrived. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Entry, isSameStamp } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import { printable } from "../text.ts";
import { type OpenArrival, openArrivals, recordSightings, type Sighting, withdraw } from "../ledger/arrivals.ts";
import { type Candidate, markerTest, sortListing } from "./candidates.ts";
import type { FolderPoll } from "./poll.ts";

const SETTLE_MS = 1000;

export interface ReadyFile extends Candidate {
  ageMs: number;
  crashes: number;
}

/** Lists the folder and records what it holds. Files that are not ready are reported as waiting. */
export async function findReadyFiles(poll: FolderPoll): Promise<{ ready: ReadyFile[]; unmatched: string[] }> {
  const { feed, result, run: { database: { sql } } } = poll;
  // The ledger comes first, so that a row with no file in the listing can only mean that the file has gone.
  const known = await openArrivals(sql, feed.name);
  const { candidates, unmatched } = sortListing(feed, await list(poll));
  const present = new Set(candidates.map(({ name }) => printable(name)));
  await withdraw(sql, [...known.values()].filter(({ name, isTaken }) => !isTaken && !present.has(name)));

  const files = candidates.filter(({ name }) => !known.get(name)?.isTaken).map((file) => assess(feed, file, known));
  await confirmSettled(poll, files.filter(({ reason, watchedMs }) => !reason && watchedMs < SETTLE_MS));
  const news = new Set(files.filter((file) => isNews(file, known.get(file.name))));
  await recordSightings(sql, feed.name, [...news]);

  for (const file of files) {
    const { name, reason } = file;
    if (reason) result.addFile({ feed: feed.name, name, outcome: "waiting", reason }, { isNews: news.has(file) });
  }
  const ready = files.filter(({ reason }) => !reason);
  return { ready: ready.sort((a, b) => a.modifiedMs - b.modifiedMs || (a.name < b.name ? -1 : 1)), unmatched };
}

interface Assessed extends ReadyFile, Sighting {
  /** For how long the ledger has known the file to look like this. */
  watchedMs: number;
}

function list({ server, feed }: FolderPoll): Promise<Entry[]> {
  const isMarker = markerTest(feed);
  return server.list(feed.path, (name) => feed.pattern!.test(name.normalize()) || isMarker(name));
}

function assess(feed: Feed, file: Candidate, known: Map<string, OpenArrival>): Assessed {
  const name = printable(file.name);
  const arrival = known.get(name);
  const watchedMs = isSameStamp(arrival, file) ? arrival!.unchangedMs : 0;
  // The larger of the two, so that a server's clock that runs ahead delays nothing.
  const ageMs = Math.max(watchedMs, Date.now() - file.modifiedMs);
  return { ...file, name, ageMs, watchedMs, crashes: arrival?.crashes ?? 0, reason: reasonToWait(feed, file, ageMs) };
}

function reasonToWait(feed: Feed, { name, kind, markers }: Candidate, ageMs: number): string | undefined {
  if (kind === "link") return "It is a link or a special file, and only plain files are read";
  if (/[\uFFFD\p{Cc}]/u.test(name)) return "Its name is not UTF-8 text, or holds a control character; rename it";
  const missing = markers.filter(({ modifiedMs }) => modifiedMs === undefined).map(({ name }) => name);
  if (missing.length > 0) return `Its marker has not arrived: ${missing.join(", ")}`;
  if (ageMs < feed.min_age * 1000) return `It is too young: it changed less than min_age (${feed.min_age} s) ago`;
}

/** An upload may carry an old time, so a file without a marker must also look the same a second later. */
async function confirmSettled(poll: FolderPoll, files: Assessed[]): Promise<void> {
  if (files.length === 0 || poll.feed.marker || poll.feed.min_age === 0) return;
  await sleep(SETTLE_MS);
  const later = new Map((await list(poll)).map((entry) => [entry.name, entry]));
  for (const file of files) {
    // One that has gone is left for the download to notice, since another worker may have taken it.
    if (!isSameStamp(later.get(file.name) ?? file, file)) file.reason = "It is still being written";
  }
}

function isNews(file: Assessed, arrival: OpenArrival | undefined): boolean {
  if (!arrival || !isSameStamp(arrival, file)) return true;
  const times = ({ markers }: Pick<Candidate, "markers">): string =>
    markers.map(({ name, modifiedMs, isShared }) => [name, modifiedMs, isShared]).join();
  return times(file) !== times(arrival) || (file.reason !== undefined && file.reason !== arrival.reason);
}
