/** A real parser's judgement of a plain file, in flat memory. It keeps a thread busy, so it runs in a worker. */

import { Rejection } from "../../errors.ts";
import { textOf } from "../../formats/text.ts";
import { FirstError, type Native, native, PARSE } from "./native.ts";

/** An xmlSAXHandler that handles nothing, marked as SAX2 so that namespaces are checked. */
const SILENT_HANDLER = new Uint32Array(64).fill(0xDEEDBEAF, 54, 55);
const READ_BYTES = 1 << 18;

const errors = native && new FirstError(native);

export async function assertWellFormed(path: string): Promise<void> {
  if (!native) return await withSaxes(path);
  errors!.listen();
  parseFile(native, path);
  const { error } = errors!;
  if (!error) return;
  if (error.isOutOfMemory) throw new Error(`libxml2: ${error.message}`);
  // Decoding gives the better advice about bytes that are not UTF-8.
  if (/UTF-8|encoding/i.test(error.message)) await ReadableStream.from(textOf({ path })).pipeTo(new WritableStream());
  throw malformed(error.line, error.message);
}

/** libxml2 pulls the bytes, since its push parser takes quadratic time over a long CDATA section. */
function parseFile(library: Native, path: string): void {
  using cleanUp = new DisposableStack();
  const file = cleanUp.use(Deno.openSync(path));
  const buffer = new Uint8Array(READ_BYTES);
  const address = Deno.UnsafePointer.of(buffer)!;
  let [taken, filled] = [0, 0];
  let failure: unknown;
  const read = new Deno.UnsafeCallback({ parameters: ["pointer", "pointer", "i32"], result: "i32" }, (_, to, room) => {
    try {
      if (taken === filled) [taken, filled] = [0, errors!.error ? 0 : file.readSync(buffer) ?? 0];
    } catch (error) {
      failure = error;
    }
    const length = Math.min(room, filled - taken);
    library.memcpy(to, Deno.UnsafePointer.offset(address, taken), BigInt(length));
    taken += length;
    return length;
  });
  cleanUp.defer(() => read.close());
  const parser = library.xmlCreateIOParserCtxt(SILENT_HANDLER, null, read.pointer, null, null, 0);
  cleanUp.defer(() => library.xmlFreeParserCtxt(parser));
  library.xmlCtxtUseOptions(parser, PARSE.NO_NETWORK | PARSE.HUGE);
  const status = library.xmlParseDocument(parser);
  if (failure || (status !== 0 && !errors!.error)) throw failure ?? new Error("libxml2 failed, and gave no reason");
}

async function withSaxes(path: string): Promise<void> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser({ xmlns: true });
  parser.on("error", ({ message }) => {
    throw malformed(parser.line, message.replace(/^\d+:\d+: /, ""));
  });
  for await (const text of textOf({ path })) parser.write(text);
  parser.close();
}

function malformed(line: number, reason: string): Rejection {
  return Rejection.of({ line, message: `the XML is not well-formed: ${reason}` });
}
