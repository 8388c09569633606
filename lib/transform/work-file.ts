import { Buffer } from "node:buffer";
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Content } from "../formats/content.ts";

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Collects bytes at a path or, with none, in memory. */
export class WorkFile {
  size = 0;
  #chunks: Uint8Array[] = [];

  constructor(private readonly path?: string) {
    if (path) closeSync(openSync(path, "w"));
  }

  static async of(chunks: Chunks, path?: string): Promise<Content> {
    const file = new WorkFile(path);
    for await (const chunk of chunks) file.append(chunk);
    return file.content();
  }

  append(bytes: Uint8Array): void {
    if (this.path) writeFileSync(this.path, bytes, { flag: "a" });
    else this.#chunks.push(new Uint8Array(bytes));
    this.size += bytes.length;
  }

  content(): Content {
    return this.path ? { path: this.path } : { bytes: Buffer.concat(this.#chunks) };
  }
}
