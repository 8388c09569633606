/** Finds the names that a file, its report and its markers get in an archive. A taken name is never reused. */
import { Buffer } from "node:buffer";
import { join, parse } from "node:path/posix";
import type { DecidedFile } from "./decided.ts";
import type { FolderPoll } from "./poll.ts";

/** File systems allow 255 bytes, and the report's name is longer than the file's. */
const MAX_NAME_BYTES = 230;
const SHORTENED_NAME_LENGTH = 50;

export function archiveFolder({ feed }: FolderPoll, { outcome }: DecidedFile): string {
  return outcome === "processed" ? feed.processed : feed.errors;
}

export function reportPath(archivedPath: string, outcome: DecidedFile["outcome"]): string {
  return `${archivedPath}.${outcome === "processed" ? "report" : "error"}.txt`;
}

/** Sets `archivedPath` on the file, and on each of its markers that `moves`. */
export async function chooseNames(
  poll: FolderPoll,
  file: DecidedFile,
  moves: (marker: string) => boolean,
): Promise<void> {
  const folder = archiveFolder(poll, file);
  const markers = file.markers.filter(({ name }) => moves(name));
  const isFree = async (path: string): Promise<boolean> => !await poll.server.stat(path);
  const isFreeWithReport = async (path: string): Promise<boolean> =>
    await isFree(path) && (!file.report || await isFree(reportPath(path, file.outcome)));

  // An earlier attempt may have written the report already, so its name stands while the file's own is free.
  const stands = file.archivedPath?.startsWith(join("/", folder, "/")) && await isFree(file.archivedPath);
  const [archivedPath, ...markerPaths] = await Promise.all([
    stands ? file.archivedPath : firstFree(folder, file.name, file, isFreeWithReport),
    ...markers.map(({ name }) => firstFree(folder, name, file, isFree)),
  ]);
  file.archivedPath = archivedPath;
  for (const [index, marker] of markers.entries()) marker.archivedPath = markerPaths[index]!;
}

/** Tries `name.csv`, then `name~17.csv` with the arrival's id, which no other worker can want, then `name~17-2.csv`. */
async function firstFree(
  folder: string,
  name: string,
  { id, hasRival }: DecidedFile,
  isFree: (path: string) => Promise<boolean>,
): Promise<string> {
  const isLong = Buffer.byteLength(name) > MAX_NAME_BYTES;
  const { name: stem, ext } = parse(isLong ? [...name].slice(-SHORTENED_NAME_LENGTH).join("") : name);
  for (let attempt = hasRival || isLong ? 1 : 0;; attempt++) {
    const path = join("/", folder, attempt === 0 ? name : `${stem}~${id}${attempt > 1 ? `-${attempt}` : ""}${ext}`);
    if (await isFree(path)) return path;
  }
}
