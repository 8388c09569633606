const CHUNK_BYTES = 64 * 1024;

/** A file's bytes, in memory or on disk. They can be read any number of times. */
export type Content = { bytes: Uint8Array } | { path: string };

export async function* chunksOf(content: Content): AsyncGenerator<Uint8Array> {
  if ("path" in content) return yield* (await Deno.open(content.path)).readable;
  for (let start = 0; start < content.bytes.length; start += CHUNK_BYTES) {
    yield content.bytes.subarray(start, start + CHUNK_BYTES);
  }
}

export async function bytesOf(content: Content): Promise<Uint8Array> {
  return "path" in content ? await Deno.readFile(content.path) : content.bytes;
}
