/** Parts and batches are not copies, but ranges of a file with a little text between them. */
import { Buffer } from "node:buffer";
import type { Content } from "../formats/content.ts";

/** From the first byte up to, but not including, the second. */
export type Range = [start: number, end: number];
export type Piece = Range | string;

/** Pieces of some content, end to end. It can be sent to another thread. */
export interface Excerpt {
  content: Content;
  pieces: Piece[];
}

export function sizeOf(pieces: Piece[]): number {
  return pieces.reduce(
    (sum, piece) => sum + (Array.isArray(piece) ? piece[1] - piece[0] : Buffer.byteLength(piece)),
    0,
  );
}

export function excerptOf(content: Content, pieces: Piece[]): Excerpt {
  if ("path" in content) return { content: { path: content.path }, pieces };
  const bytes = new RangeReader().read(content, pieces);
  return { content: { bytes }, pieces: [[0, bytes.length]] };
}

/** Reads into a buffer that it uses again, so that a gigabyte leaves no garbage behind. */
export class RangeReader {
  #buffer = Buffer.alloc(0);

  /** The result holds until the next call. */
  read(content: Content, pieces: Piece[]): Buffer<ArrayBuffer> {
    const size = sizeOf(pieces);
    if (size > this.#buffer.length) this.#buffer = Buffer.alloc(Math.ceil(size * 1.1));
    using file = "path" in content ? Deno.openSync(content.path) : undefined;
    let filled = 0;
    for (const piece of pieces) {
      const target = this.#buffer.subarray(filled, filled += sizeOf([piece]));
      if (typeof piece === "string") target.write(piece);
      else if ("bytes" in content) target.set(content.bytes.subarray(...piece));
      else fill(target, file!, piece[0]);
    }
    return this.#buffer.subarray(0, size);
  }
}

function fill(target: Uint8Array, file: Deno.FsFile, position: number): void {
  file.seekSync(position, Deno.SeekMode.Start);
  for (let filled = 0; filled < target.length;) {
    const length = file.readSync(target.subarray(filled));
    if (!length) throw new Error("A work file has become shorter while in use");
    filled += length;
  }
}
