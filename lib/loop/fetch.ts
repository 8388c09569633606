import { aborted } from "node:util";
import { join } from "node:path/posix";
import pMap from "p-map";
import { Rejection } from "../errors.ts";
import { isSameStamp } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import { type Claim, withdraw } from "../ledger/arrivals.ts";
import type { ReadyFile } from "./gate.ts";
import type { LocalCopy } from "./local-copy.ts";
import { FILES_IN_FLIGHT, type FolderPoll } from "./poll.ts";

/** A file that this run has claimed. */
export interface HeldFile extends Claim {
  copy: LocalCopy;
  /** Why there is no copy to deliver. */
  error?: unknown;
}

/** The upload had not finished after all: the file waits. */
export class StillArriving extends Error {
  override message = "It changed while it was being downloaded";
}

/** Downloads the files, and returns those that are still there. */
export async function fetchFiles<File extends HeldFile & ReadyFile>(poll: FolderPoll, files: File[]): Promise<File[]> {
  const { run } = poll;
  const gone = new Set<File>();
  const fetching = pMap(files, async (file) => {
    try {
      if (!await fetchFile(poll, file)) gone.add(file);
    } catch (error) {
      file.error = error;
    }
  }, { concurrency: FILES_IN_FLIGHT });
  await Promise.race([fetching, aborted(run.signal, fetching)]);
  await withdraw(run.database.sql, [...gone], run.id);
  return files.filter((file) => !gone.has(file));
}

export function tooLarge({ max_file_bytes }: Feed): Rejection {
  return new Rejection(`The file is larger than the limit of ${max_file_bytes} bytes (max_file_bytes)`);
}

async function fetchFile({ server, feed }: FolderPoll, file: HeldFile & ReadyFile): Promise<boolean> {
  const path = join(feed.path, file.name);
  const failure = file.size > feed.max_file_bytes
    ? tooLarge(feed)
    : await file.copy.fetch(server, path, file.size).catch((error) => error);
  const after = await server.stat(path);
  if (!after) return false;
  if (!isSameStamp(after, file)) throw new StillArriving();
  if (failure) throw failure;
  if (file.copy.size !== file.size) throw new Error(`The download ended after ${file.copy.size} of ${file.size} bytes`);
  return true;
}
