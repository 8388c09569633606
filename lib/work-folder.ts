/** Each process keeps its work files in one locked folder, so that a later process can tell a dead one's and clear it. */
import { existsSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PREFIX = "filehub-work-";

let own: { path: string; lock: Deno.FsFile } | undefined;

/** This process's folder under `$TMPDIR`. It is made on first use and removed at exit. */
export function workFolder(): string {
  while (!own) {
    const path = Deno.makeTempDirSync({ prefix: PREFIX });
    const lock = tryLock(path);
    // Another process's sweep may have removed the folder before it was locked.
    if (!lock || !existsSync(path)) continue;
    own = { path, lock };
    globalThis.addEventListener("unload", () => rmSync(path, { recursive: true, force: true }));
  }
  return own.path;
}

/** Removes the folders of processes that were killed. */
export function sweepWorkFolders(): void {
  for (const name of readdirSync(tmpdir()).filter((name) => name.startsWith(PREFIX))) {
    const path = join(tmpdir(), name);
    using lock = tryLock(path);
    if (lock && lock.statSync().uid === Deno.uid()) rmSync(path, { recursive: true, force: true });
  }
}

function tryLock(path: string): Deno.FsFile | undefined {
  try {
    const folder = Deno.openSync(path);
    if (folder.tryLockSync(true)) return folder;
    folder.close();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound || error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}
