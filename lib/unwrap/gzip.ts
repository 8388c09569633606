import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { CutShort, Rejection } from "../errors.ts";
import { chunksOf, type Content, type Document } from "../formats/content.ts";
import type { Inner } from "./wrapper.ts";

const CHUNK_BYTES = 256 * 1024;

export async function* open({ name, content }: Document): AsyncGenerator<Inner> {
  yield { name: name.replace(/\.(gz|gzip)$/i, ""), chunks: gunzip(content) };
}

async function* gunzip(content: Content): AsyncGenerator<Uint8Array> {
  try {
    // An error reaches the loop, so the callback has nothing to do.
    yield* pipeline(Readable.from(chunksOf(content)), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw new CutShort(`The gzip file is damaged: ${message}`);
    throw code === "Z_DATA_ERROR" ? new Rejection(`The gzip file is damaged: ${message}`) : error;
  }
}
