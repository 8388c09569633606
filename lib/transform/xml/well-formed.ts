/** A real parser's judgement of a plain file, in flat memory. It keeps a thread busy, so it runs in a worker. */

import { Rejection } from "../../errors.ts";
import { textOf } from "../../formats/text.ts";
import { readInChunks } from "../files.ts";
import { FirstError, type Native, native, PARSE } from "./native.ts";

/** An xmlSAXHandler that handles nothing, marked as SAX2 so that namespaces are checked. */
const SILENT_HANDLER = new Uint32Array(64).fill(0xDEEDBEAF, 54, 55);
/** Small enough to stay in the processor's cache. */
const PARSED_BYTES = 1 << 16;

const errors = native && new FirstError(native);

export async function assertWellFormed(path: string): Promise<void> {
  await (native ? withLibxml(native, path) : withSaxes(path));
}

async function withLibxml(library: Native, path: string): Promise<void> {
  errors!.listen();
  const parser = library.xmlCreatePushParserCtxt(SILENT_HANDLER, null, null, 0, null);
  try {
    library.xmlCtxtUseOptions(parser, PARSE.NO_NETWORK | PARSE.HUGE);
    for await (const chunk of readInChunks(path)) {
      for (let at = 0; at < chunk.length && !errors!.error; at += PARSED_BYTES) {
        library.xmlParseChunk(parser, chunk.subarray(at), Math.min(PARSED_BYTES, chunk.length - at), 0);
      }
      if (errors!.error) break;
    }
    const endsEarly = !errors!.error && library.xmlParseChunk(parser, null, 0, 1) !== 0;
    const { error } = errors!;
    if (!error) return;
    if (error.isOutOfMemory) throw new Error(`libxml2: ${error.message}`);
    // Decoding gives the better advice about bytes that are not UTF-8.
    if (/UTF-8|encoding/i.test(error.message)) { for await (const _ of textOf({ path })); }
    throw malformed(
      error.line,
      endsEarly ? `it is cut short, or has something after its end (${error.message})` : error.message,
    );
  } finally {
    library.xmlFreeParserCtxt(parser);
  }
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
