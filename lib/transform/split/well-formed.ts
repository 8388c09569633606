/** libxml2's judgement of plain XML, in flat memory. It is the quick one; lib/formats has the words for partners. */

import { FirstError, native, PARSE } from "../native.ts";
import { Malformed } from "./scanner.ts";

/** An xmlSAXHandler that handles nothing, marked as SAX2 so that namespaces are checked. */
const SILENT_HANDLER = new Uint32Array(64).fill(0xDEEDBEAF, 54, 55);

const errors = native && new FirstError(native);

/** libxml2 pulls the bytes, since its push parser takes quadratic time over a long CDATA section. */
export function assertWellFormed(chunks: Iterator<Uint8Array<ArrayBuffer>>): void {
  const library = native!;
  using cleanUp = new DisposableStack();
  let chunk = new Uint8Array(0);
  let address: Deno.PointerValue = null;
  let taken = 0;
  let failure: unknown;
  const read = new Deno.UnsafeCallback({ parameters: ["pointer", "pointer", "i32"], result: "i32" }, (_, to, room) => {
    try {
      if (taken === chunk.length) {
        const next = errors!.error ? undefined : chunks.next();
        if (!next || next.done) return 0;
        [chunk, address, taken] = [next.value, Deno.UnsafePointer.of(next.value), 0];
      }
    } catch (error) {
      failure ??= error;
      return 0;
    }
    const length = Math.min(room, chunk.length - taken);
    library.memcpy(to, Deno.UnsafePointer.offset(address!, taken), BigInt(length));
    taken += length;
    return length;
  });
  cleanUp.defer(() => read.close());
  errors!.listen();
  const parser = library.xmlCreateIOParserCtxt(SILENT_HANDLER, null, read.pointer, null, null, 0);
  cleanUp.defer(() => library.xmlFreeParserCtxt(parser));
  library.xmlCtxtUseOptions(parser, PARSE.NO_NETWORK | PARSE.HUGE);
  const status = library.xmlParseDocument(parser);
  const { error } = errors!;
  if (failure) throw failure;
  if (error && !error.isOutOfMemory) throw new Malformed(`line ${error.line}: ${error.message}`);
  if (error || status !== 0) throw new Error(`libxml2: ${error?.message ?? "it failed, and gave no reason"}`);
}
