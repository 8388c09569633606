/** What `doctor` tries. Each check describes what it found, or throws. */
import { join } from "node:path/posix";
import { openDatabase } from "../database/database.ts";
import { counted } from "../errors.ts";
import { sortListing } from "../loop/candidates.ts";
import { bodyOf, urlOf } from "../servers/http.ts";
import { openServer } from "../servers/open.ts";
import type { Server } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import { FILE_JOBS, type FileJob, type Settings } from "../settings/settings.ts";
import { summary } from "../settings/summary.ts";

export interface Check {
  name: string;
  run(): string | Promise<string>;
}

const handlerChecks: Record<FileJob, (settings: Settings, feed: string) => Promise<string>> = {
  async intake(settings, feed) {
    const { loadMapper } = await import("../orders/mapper.ts");
    const { format, supplier } = await loadMapper(settings.resolve(settings.feed("intake", feed).mapper));
    return `the mapper reads ${format.toUpperCase()} from ${supplier}`;
  },
  transform: async (settings, feed) =>
    (await import("../transform/check.ts")).checkTransform(settings, settings.feed("transform", feed)),
  timesheets: async (settings, feed) =>
    (await import("../timesheets/check.ts")).checkTimesheets(settings, settings.feed("timesheets", feed)),
};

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
    const job = settings.jobOf(feed);
    yield { name: `${job}.${feed} source`, run: () => checkSource(settings.feed(job, feed)) };
    yield { name: `${job}.${feed}`, run: () => handlerChecks[job](settings, feed) };
  }
  if (!onlyFeed && settings.has("summary")) yield { name: "summary", run: () => checkSummary(settings) };
  if (!onlyFeed && settings.has("schedule")) yield { name: "schedule", run: () => checkSchedule(settings) };
}

async function checkDatabase(settings: Settings): Promise<string> {
  const address = settings.database;
  await using database = await openDatabase(address);
  const [{ server_version }] = await database.sql`show server_version`;
  const place = typeof address === "string" ? `embedded in ${address}` : `at ${address.host}`;
  return `PostgreSQL ${parseInt(server_version)} ${place}, with the current schema`;
}

async function checkUrl(url: URL, headers: HeadersInit): Promise<string> {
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

async function checkSummary(settings: Settings): Promise<string> {
  const { to } = settings.read(summary, "summary");
  const { openMailer } = await import("../summary/mailer.ts");
  return `${counted(to.length, "recipient")}; ${await openMailer(settings).check()}`;
}

async function checkSchedule(settings: Settings): Promise<string> {
  const { describeSchedule } = await import("../web/schedule.ts");
  return describeSchedule(settings);
}
