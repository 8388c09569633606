import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { chunksOf, type Content } from "../formats/content.ts";
import type { Connection, Entry, Stamp } from "./server.ts";

const READ_BYTES = 1024 * 1024;

/** A folder on this machine, or one mounted on it. */
export class FolderConnection implements Connection {
  readonly isBroken = false;

  list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    return Promise.try(() =>
      readdirSync(folder, { withFileTypes: true }).flatMap((entry): Entry[] => {
        const kind = entry.isFile() ? "file" : entry.isDirectory() ? "folder" : "link";
        // A name that is not UTF-8 cannot be looked at, but must still be seen.
        const canLook = wanted(entry.name) && !entry.name.includes("\uFFFD");
        const stamp = canLook ? stampAt(join(folder, entry.name)) : { size: 0, modifiedMs: 0 };
        return stamp ? [{ name: entry.name, kind, ...stamp }] : [];
      })
    );
  }

  stat(path: string): Promise<Stamp | undefined> {
    return Promise.try(stampAt, path);
  }

  async read(path: string, _size: number, take: (chunk: Uint8Array) => void): Promise<void> {
    for await (const chunk of chunksOf({ path }, READ_BYTES)) take(chunk);
  }

  async write(path: string, content: Content): Promise<void> {
    await ("path" in content ? Deno.copyFile(content.path, path) : Deno.writeFile(path, content.bytes));
  }

  rename(from: string, to: string): Promise<void> {
    return Deno.rename(from, to);
  }

  remove(path: string): Promise<void> {
    return Deno.remove(path);
  }

  makeFolder(path: string): Promise<void> {
    return Deno.mkdir(path, { recursive: true });
  }

  close(): void {}
}

function stampAt(path: string): Stamp | undefined {
  const stats: Stats | undefined = lstatSync(path, { throwIfNoEntry: false });
  return stats && { size: stats.size, modifiedMs: Math.floor(stats.mtimeMs) };
}
