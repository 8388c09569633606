/** Everything after this module reads plain XML: a file in UTF-8, not compressed, with no DTD to apply. */

import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Rejection } from "../../errors.ts";
import { quote } from "../../text.ts";
import type { Content } from "../../formats/content.ts";
import { type Doctype, readProlog } from "../../formats/doctype.ts";
import { decoderFor, textOf } from "../../formats/text.ts";
import type { Chunks } from "../files.ts";

const MAX_PROLOG_LENGTH = 1_000_000;
const SNIFFED_BYTES = 1024;
const DECLARED_ENCODING = /^(<\?xml\s[^>]*?encoding\s*=\s*["'])([^"']*)/;

export interface PlainOptions {
  /** Work files get names that start with this path. */
  stem: string;
  encoding?: string;
  max_file_bytes: number;
  signal: AbortSignal;
}

/** Returns the path of a file, which is the one given when that is plain already. */
export async function plainXml(content: Content, options: PlainOptions): Promise<string> {
  const save = async (suffix: string, chunks: Chunks): Promise<string> => {
    await writeFile(options.stem + suffix, chunks, { signal: options.signal });
    return options.stem + suffix;
  };
  const received = "path" in content ? content.path : await save(".received", [content.bytes]);
  const [first, second] = await startOf(received);
  const isGzip = first === 0x1f && second === 0x8b;
  const path = isGzip ? await save(".unpacked", gunzip(received, options.max_file_bytes)) : received;

  const texts = textOf({ path }, options.encoding);
  try {
    const start = await take(texts, MAX_PROLOG_LENGTH);
    const { before, doctype } = readProlog(start);
    const body = start.slice(before.length + (doctype?.length ?? 0));
    if (!/^\s*<(?!!DOCTYPE)/.test(body) || (!doctype && !/^<[^!?]/.test(body))) {
      throw new Rejection(`The file is not XML: where the root element should be, it has ${quote(body)}`);
    }
    const encodings = [
      decoderFor(await startOf(path), options.encoding).encoding,
      DECLARED_ENCODING.exec(before)?.[2] ?? "utf-8",
    ];
    if (!doctype && encodings.every((name) => name.toLowerCase() === "utf-8")) return path;
    const prolog = before.replace(DECLARED_ENCODING, "$1UTF-8") + (doctype?.replacement ?? "");
    return await save(".xml", rewrite(prolog, body, texts, doctype));
  } finally {
    await texts.return(undefined);
  }
}

async function* rewrite(
  prolog: string,
  start: string,
  rest: AsyncIterable<string>,
  doctype?: Doctype,
): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  const convert = (text: string, isLast = false) => encoder.encode(doctype?.apply(text, isLast) ?? text);
  yield encoder.encode(prolog);
  yield convert(start);
  for await (const text of rest) yield convert(text);
  yield convert("", true);
}

async function* gunzip(path: string, maxBytes: number): AsyncGenerator<Uint8Array> {
  let size = 0;
  try {
    // An error reaches the loop, so the callback has nothing to do.
    for await (const chunk of pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 18 }), () => {})) {
      size += chunk.length;
      if (size > maxBytes) throw new Rejection(`Unpacked, the file is over ${maxBytes} bytes (max_file_bytes)`);
      yield chunk;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "Z_DATA_ERROR" || code === "Z_BUF_ERROR") throw new Rejection(`The gzip file is damaged: ${message}`);
    throw error;
  }
}

async function startOf(path: string): Promise<Uint8Array> {
  using file = await Deno.open(path);
  const start = new Uint8Array(SNIFFED_BYTES);
  return start.subarray(0, await file.read(start) ?? 0);
}

async function take(texts: AsyncIterator<string>, length: number): Promise<string> {
  let text = "";
  for (let next; text.length < length && !(next = await texts.next()).done;) text += next.value;
  return text;
}
