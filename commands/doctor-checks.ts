/** What `doctor` tries. Each check describes what it found, or throws. */
import { join } from "node:path/posix";
import { openDatabase } from "../lib/database/database.ts";
import { counted } from "../lib/text.ts";
import { sortListing } from "../lib/loop/candidates.ts";
import { bodyOf, urlOf } from "../lib/servers/http.ts";
import { openServer } from "../lib/servers/open.ts";
import type { Server } from "../lib/servers/server.ts";
import type { Feed } from "../lib/settings/feed.ts";
import { FILE_JOBS, type Settings } from "../lib/settings/settings.ts";
import { jobOfFeed } from "../jobs/all.ts";
import { dailySummary } from "../jobs/daily-summary.ts";
import { notifierStatuses } from "../lib/status/notifiers.ts";

export interface Check {
  name: string;
  run(): string | Promise<string>;
}

/** `resources` takes the connections, which a server's feeds share. */
export function* checksOf(settings: Settings, resources: AsyncDisposableStack, onlyFeed?: string): Generator<Check> {
  const servers = new Map<string, Server>();
  function checkSource(feed: Feed): Promise<string> {
    const address = settings.server(feed.server);
    if (address.scheme === "http") return checkUrl(urlOf(address, feed.path), address.headers);
    const open = (name: string): Server => resources.adopt(openServer(settings, name, address), (own) => own.close());
    return checkFolders(servers.getOrInsertComputed(feed.server, open), feed);
  }

  yield { name: "database", run: () => checkDatabase(settings) };
  for (const feed of onlyFeed ? [onlyFeed] : FILE_JOBS.flatMap((job) => settings.feedNames(job))) {
    const job = jobOfFeed(settings, feed);
    yield { name: `${job.name}.${feed} source`, run: () => checkSource(settings.feed(feed)) };
    yield { name: `${job.name}.${feed}`, run: () => job.doctor(settings.feed(feed, job.keys), settings) };
  }
  if (!onlyFeed && settings.has("summary")) yield { name: "summary", run: () => dailySummary.doctor(settings) };
  for (const name of onlyFeed ? [] : settings.notifierNames()) {
    yield { name: `notify.${name}`, run: () => checkNotifier(settings, name) };
  }
  if (!onlyFeed && settings.has("schedule")) yield { name: "schedule", run: () => checkSchedule(settings) };
}

async function checkDatabase(settings: Settings): Promise<string> {
  const address = settings.database;
  await using database = await openDatabase(address);
  const [{ server_version }] = await database.sql`show server_version`;
  const place = typeof address === "string" ? `embedded in ${address}` : `at ${address.host}`;
  return `PostgreSQL ${parseInt(server_version)} ${place}, with the current schema`;
}

async function checkUrl(url: URL, headers: Record<string, string>): Promise<string> {
  for await (const _ of bodyOf(url, headers)) break;
  return `${url.origin}${url.pathname} answers`;
}

async function checkFolders(server: Server, feed: Feed): Promise<string> {
  const { candidates } = sortListing(feed, await server.list(feed.path, () => false));
  // Nothing is written to the incoming folder, where a poll might take it.
  for (const folder of [feed.processed, feed.errors]) {
    const probe = join(folder, `.filehub-doctor-${crypto.randomUUID()}`);
    await server.makeFolder(folder);
    await server.write(probe, { bytes: new Uint8Array() });
    await server.remove(probe);
  }
  const found = `${join("/", feed.path)} on ${feed.server} holds ${counted(candidates.length, "matching file")}`;
  return `${found}; ${feed.processed} and ${feed.errors} are writable`;
}

/** A receiver can answer a probe and yet refuse every event, so the ledger has the last word. */
async function checkNotifier(settings: Settings, name: string): Promise<string> {
  const { openTarget } = await import("../lib/notify/targets.ts");
  const found = await (await openTarget(settings, name)).destination.check();
  await using database = await openDatabase(settings.database);
  const { error, unsent } = (await notifierStatuses(database.sql, settings)).find((status) => status.name === name)!;
  if (error && unsent > 0) throw new Error(`${counted(unsent, "event")} could not be sent yet: ${error}`);
  return found;
}

async function checkSchedule(settings: Settings): Promise<string> {
  const { describeSchedule } = await import("../lib/web/schedule.ts");
  return describeSchedule(settings);
}
