import pMap from "p-map";
import { bytesOf } from "../formats/content.ts";
import { reasonOf } from "../errors.ts";
import { archiveFolder, chooseNames } from "./archive-names.ts";
import {
  close,
  type DecidedFile,
  decidedFiles,
  markersInUse,
  recordArchiveError,
  recordDestinations,
} from "./decided.ts";
import { moveToArchive, type Original, wasMoved } from "./move.ts";
import { FILES_IN_FLIGHT, type FolderPoll } from "./poll.ts";

const MAX_KEPT_COPY_BYTES = 32 * 1024 * 1024;

/** Archives those of the arrivals that have an outcome. If a move fails, only the move is left for the next run. */
export async function archiveFiles(poll: FolderPoll, ids: string[], originals?: Map<string, Original>): Promise<void> {
  const files = await decidedFiles(poll.run, ids);
  if (files.length === 0) return;
  const failures = new Map<DecidedFile, unknown>();
  const each = (files: DecidedFile[], step: (file: DecidedFile) => Promise<unknown>): Promise<unknown> =>
    pMap(files, (file) => step(file).catch((error) => failures.set(file, error)), { concurrency: FILES_IN_FLIGHT });

  const markerMoves = await markerRule(poll, files);
  const folders = new Map<string, Promise<void>>();
  const unmoved: DecidedFile[] = [];
  await each(files, async (file) => {
    if (await wasMoved(poll, file)) return;
    await folders.getOrInsertComputed(archiveFolder(poll, file), (folder) => poll.server.makeFolder(folder));
    await chooseNames(poll, file, markerMoves);
    unmoved.push(file);
  });
  const held = await recordDestinations(poll.run, unmoved);
  await each(unmoved.filter(({ id }) => held.has(id)), (file) => moveToArchive(poll, file, originals?.get(file.id)));

  await close(poll, files.filter((file) => !failures.has(file)));
  for (const [file, error] of failures) await leaveForNextRun(poll, file, error, originals?.get(file.id));
}

/** Says yes once for each marker that no undecided file waits for. */
async function markerRule(poll: FolderPoll, files: DecidedFile[]): Promise<(marker: string) => boolean> {
  const anyShared = files.some(({ markers }) => markers.some(({ isShared }) => isShared));
  const staying = anyShared ? await markersInUse(poll) : new Set<string>();
  return (marker) => !staying.has(marker) && Boolean(staying.add(marker));
}

async function leaveForNextRun(
  poll: FolderPoll,
  file: DecidedFile,
  error: unknown,
  original?: Original,
): Promise<void> {
  const reason = `It was ${file.outcome}, but is not archived yet, and only the move will be tried again. ` +
    reasonOf(error);
  const copy = original?.content && file.size <= MAX_KEPT_COPY_BYTES ? await bytesOf(original.content) : undefined;
  await recordArchiveError(poll.run, file.id, reason, copy);
  poll.result.addFile({ feed: poll.feed.name, name: file.name, outcome: "failed", reason });
}
