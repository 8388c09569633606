/** Puts a rejected file back for the next run. Each step can be taken twice, so a retry that was cut off can be repeated. */
import { join } from "node:path/posix";
import type { Database, Sql } from "../database/database.ts";
import { log } from "../log.ts";
import { openServer } from "../servers/open.ts";
import type { Server } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import type { Settings } from "../settings/settings.ts";
import { reportPath } from "../loop/archive-names.ts";
import { markerNames } from "../loop/candidates.ts";
import type { DecidedFile } from "../loop/decided.ts";
import { LocalCopy } from "../loop/local-copy.ts";

/** The file is in no state to be retried, and nothing was changed. */
export class CannotRetry extends Error {
  override name = "CannotRetry";
}

interface RejectedFile extends Pick<DecidedFile, "name" | "size" | "sha256" | "markers" | "archivedPath"> {
  feed: string;
}

export async function retryFile(settings: Settings, database: Database, id: string): Promise<void> {
  await using lock = await database.tryLock(`retry ${id}`);
  if (!lock) throw new CannotRetry("This file is being put back already");
  const file = await rejectedFile(database.sql, id);
  const feed = settings.feed(file.feed);
  const address = settings.server(feed.server);
  // A web server's file never moves: the ledger's note is what makes the next poll take the same content again.
  if (address.scheme !== "http") {
    const server = openServer(settings, feed.server, address);
    await putBack(server, feed, file).finally(() => server.close());
  }
  await database.sql`update filehub_arrivals set retried_at = now() where id = ${id}`;
  log.info("File put back", { feed: feed.name, file: file.name });
}

async function rejectedFile(sql: Sql, id: string): Promise<RejectedFile> {
  const [file] = await sql<(RejectedFile & { obstacle: string | null })[]>`
    select feed, name, size::float8, sha256, markers, archived_path as "archivedPath",
      case
        when outcome <> 'rejected' then 'was not rejected, so there is nothing to retry'
        when retried_at is not null then 'has been put back already'
        when closed_at is null then 'has not reached the errors folder yet; try again after the next run'
        when exists (
          select from filehub_arrivals later
          where lower(later.name) = lower(a.name) and later.archived_path = a.archived_path and later.id > a.id
        ) then 'has left the errors folder, and a later upload has its place there'
      end as obstacle
    from filehub_arrivals a where id = ${id}`;
  if (!file) throw new CannotRetry(`The ledger has no file ${id}`);
  if (file.obstacle) throw new CannotRetry(`${file.name} ${file.obstacle}`);
  return file;
}

/** The file goes before its markers, as in an upload. */
async function putBack(server: Server, feed: Feed, file: RejectedFile): Promise<void> {
  const { name, archivedPath } = file;
  const markers = markerNames(feed, name);
  if (!markers) throw new CannotRetry(`${name} no longer matches the pattern of the feed ${feed.name}`);
  if (!archivedPath) throw new CannotRetry(`No copy of ${name} was archived; ask its sender for it`);
  const path = join("/", feed.path, name);
  const [archived, incoming] = await Promise.all([server.stat(archivedPath), server.stat(path)]);
  if (archived && incoming) throw new CannotRetry(`There is a file at ${path} already, and it is never overwritten`);
  if (archived) await server.rename(archivedPath, path);
  // Markers must not release some other upload, which may be unfinished.
  else if (incoming?.size !== file.size || !await hasContent(server, path, file)) {
    throw new CannotRetry(`${name} is no longer at ${archivedPath}`);
  }
  for (const marker of markers) await restoreMarker(server, feed, file, marker);
  const report = reportPath(archivedPath, "rejected");
  if (await server.stat(report)) await server.remove(report);
}

async function hasContent(server: Server, path: string, { size, sha256 }: RejectedFile): Promise<boolean> {
  if (!sha256) return true;
  await using copy = new LocalCopy();
  await copy.fetch(server, path, size);
  return copy.sha256 === sha256;
}

async function restoreMarker(server: Server, feed: Feed, { markers }: RejectedFile, wanted: string): Promise<void> {
  const known = markers.find(({ name }) => name.normalize().toLowerCase() === wanted.toLowerCase());
  const path = join("/", feed.path, known?.name ?? wanted);
  if (await server.stat(path)) return;
  if (known?.archivedPath && await server.stat(known.archivedPath)) await server.rename(known.archivedPath, path);
  else await server.write(path, { bytes: new Uint8Array() });
}
