import { Buffer } from "node:buffer";

const CHUNK_BYTES = 1 << 20;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Reads a file into one buffer, over and over: a chunk holds only until the next is asked for. */
export async function* readInChunks(path: string, signal?: AbortSignal): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  using file = await Deno.open(path);
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (let length; (length = await file.read(buffer));) {
    signal?.throwIfAborted();
    yield buffer.subarray(0, length);
  }
}

/** From the first byte up to, but not including, the second. */
export type Range = [start: number, end: number];

export function sizeOf(ranges: Range[]): number {
  return ranges.reduce((sum, [start, end]) => sum + end - start, 0);
}

/** Reads ranges of files into a buffer that it uses again, so that a gigabyte leaves no garbage behind. */
export class RangeReader {
  #buffer = Buffer.alloc(0);

  /** The result holds until the next call. */
  read(path: string, ranges: Range[]): Buffer<ArrayBuffer> {
    const size = sizeOf(ranges);
    if (size > this.#buffer.length) this.#buffer = Buffer.alloc(Math.ceil(size * 1.1));
    using file = Deno.openSync(path);
    let filled = 0;
    for (const [start, end] of ranges) {
      file.seekSync(start, Deno.SeekMode.Start);
      for (const limit = filled + end - start; filled < limit;) {
        const length = file.readSync(this.#buffer.subarray(filled, limit));
        if (!length) throw new Error(`${path} has become shorter while in use`);
        filled += length;
      }
    }
    return this.#buffer.subarray(0, size);
  }
}
