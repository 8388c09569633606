import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Content } from "../formats/content.ts";
import type { Server } from "../servers/server.ts";
import { workFolder } from "../work-folder.ts";
import { Buffer } from "node:buffer";
import { appendFileSync, writeFileSync } from "node:fs";

const MAX_IN_MEMORY_BYTES = 1024 * 1024;
const HASH_CHUNK_BYTES = 1024 * 1024;

/** A partner's file on this machine: in memory if it is small, else in a folder that goes when it is disposed of. */
export class LocalCopy implements AsyncDisposable {
  content: Content = { bytes: new Uint8Array() };
  size = 0;
  sha256 = "";
  private folder?: string;

  async fetch(server: Server, path: string, expectedSize: number): Promise<void> {
    if (expectedSize > MAX_IN_MEMORY_BYTES) {
      return await this.save((
        localPath,
      ) => (writeFileSync(localPath, ""),
        server.read(path, expectedSize, (chunk) => appendFileSync(localPath, chunk)))
      );
    }
    const chunks: Uint8Array[] = [];
    await server.read(path, expectedSize, (chunk) => chunks.push(chunk));
    const bytes = Buffer.concat(chunks);
    this.content = { bytes };
    this.size = bytes.length;
    this.sha256 = createHash("sha256").update(bytes).digest("hex");
  }

  async save(write: (localPath: string) => Promise<void>): Promise<void> {
    const path = join(await this.workFolder(), "incoming");
    await write(path);
    using file = await Deno.open(path);
    const hash = createHash("sha256");
    const buffer = new Uint8Array(HASH_CHUNK_BYTES);
    for (let count; (count = await file.read(buffer)) !== null; this.size += count) {
      hash.update(buffer.subarray(0, count));
    }
    this.content = { path };
    this.sha256 = hash.digest("hex");
  }

  workFolder = async (): Promise<string> => {
    this.folder ??= join(workFolder(), crypto.randomUUID());
    await Deno.mkdir(this.folder, { recursive: true });
    return this.folder;
  };

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.folder) await rm(this.folder, { recursive: true, force: true });
  }
}
