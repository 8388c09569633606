/**
 * Moves one file into its archive. At any moment its sender may replace it, and a run may be killed, so no step trusts
 * a name: what is moved, or was moved, must prove to be the file that the ledger knows.
 */
import { dirname, join } from "node:path/posix";
import type { Content } from "../formats/content.ts";
import { log } from "../log.ts";
import { isSameStamp, type Server, type Stamp } from "../servers/server.ts";
import { reportPath } from "./archive-names.ts";
import type { Marker } from "./candidates.ts";
import { type DecidedFile, keptCopy } from "./decided.ts";
import { LocalCopy } from "./local-copy.ts";
import type { FolderPoll } from "./poll.ts";

/** What the run that downloaded a file still has of it. */
export interface Original {
  content?: Content;
  /** False if the file was so new that a replacement could have the same size and time. */
  trustsStamp: boolean;
}

/** Whether an earlier run finished the move before it died. If it moved a newer upload by mistake, that goes back. */
export async function wasMoved({ server, feed }: FolderPoll, file: DecidedFile): Promise<boolean> {
  const archived = file.archivedPath && await server.stat(file.archivedPath);
  if (!archived) return false;
  const source = join(feed.path, file.name);
  const incoming = await server.stat(source);
  if (await isFile(server, source, incoming, file)) return false;
  if (await isFile(server, file.archivedPath!, archived, file)) return true;
  if (!incoming) await server.rename(file.archivedPath!, source);
  return false;
}

/** The file goes last: while it is in the incoming folder, the next run knows that there is more to do. */
export async function moveToArchive(poll: FolderPoll, file: DecidedFile, original?: Original): Promise<void> {
  const { server, feed } = poll;
  const source = join(feed.path, file.name);
  const target = file.archivedPath!;
  if (file.report) await server.write(reportPath(target, file.outcome), reportOf(file));
  const isInPlace = await isFile(server, source, await server.stat(source), file, original?.trustsStamp);
  for (const marker of file.markers) await moveMarker(poll, marker, isInPlace);
  if (isInPlace) {
    await server.rename(source, target);
    const moved = await server.stat(target);
    if (!moved || await isFile(server, target, moved, file, true)) return;
    if (await server.stat(source)) throw new Error("The file was replaced twice while it was being moved");
    await server.rename(target, source);
  }
  await archiveOurCopy(poll, file, original?.content);
}

async function isFile(
  server: Server,
  path: string,
  stamp: Stamp | undefined,
  file: DecidedFile,
  trustsStamp = false,
): Promise<boolean> {
  if (stamp?.size !== file.size) return false;
  if (!file.sha256 || (trustsStamp && isSameStamp(stamp, file))) return true;
  await using copy = new LocalCopy();
  await copy.fetch(server, path, file.size);
  return copy.sha256 === file.sha256;
}

/** Beside a file that was replaced, a marker that was written again belongs to the new upload. */
async function moveMarker({ server, feed }: FolderPoll, marker: Marker, isFileInPlace: boolean): Promise<void> {
  const source = join(feed.path, marker.name);
  if (!marker.archivedPath) return;
  if (!isFileInPlace && (await server.stat(source))?.modifiedMs !== marker.modifiedMs) return;
  await server.rename(source, marker.archivedPath).catch(async (error) => {
    if (await server.stat(source)) throw error;
  });
}

async function archiveOurCopy({ run, server, feed }: FolderPoll, file: DecidedFile, held?: Content): Promise<void> {
  const bytes = held ? undefined : await keptCopy(run, file.id);
  const content = held ?? (bytes && { bytes });
  if (content) {
    const temporary = join(dirname(file.archivedPath!), `.${file.id}.part`);
    await server.write(temporary, content);
    await server.rename(temporary, file.archivedPath!);
  } else {
    log.warn("A file was replaced or removed before it could be archived", { feed: feed.name, file: file.name });
    file.archivedPath = null;
  }
}

function reportOf({ name, outcome, reason, report }: DecidedFile): Content {
  const heading = outcome === "processed" ? `${name} was processed: ${reason}` : `${name} was rejected.`;
  return { bytes: new TextEncoder().encode(`${heading}\n\n${report!.trimEnd()}\n`) };
}
