/** libxml2 and libxslt, where they are installed. libexslt links to both and to the C library, so it is all we open. */

import { Buffer } from "node:buffer";

const CANDIDATES = [
  "libexslt.so.0",
  "/opt/homebrew/opt/libxslt/lib/libexslt.0.dylib",
  "/usr/local/opt/libxslt/lib/libexslt.0.dylib",
];

const SYMBOLS = {
  fmemopen: { parameters: ["pointer", "usize", "buffer"], result: "pointer" },
  fread: { parameters: ["buffer", "usize", "usize", "pointer"], result: "usize" },
  ftell: { parameters: ["pointer"], result: "i32" },
  rewind: { parameters: ["pointer"], result: "void" },
  memcpy: { parameters: ["pointer", "pointer", "usize"], result: "void" },
  mallopt: { parameters: ["i32", "i32"], result: "i32", optional: true },
  dlopen: { parameters: ["buffer", "i32"], result: "pointer", optional: true },
  fprintf: { type: "pointer" },

  xmlMemSetup: { parameters: ["pointer", "pointer", "pointer", "pointer"], result: "i32" },
  xmlFree: { type: "pointer" },
  xmlInitParser: { parameters: [], result: "void" },
  xmlSetStructuredErrorFunc: { parameters: ["pointer", "function"], result: "void" },
  xmlSetGenericErrorFunc: { parameters: ["pointer", "pointer"], result: "void" },
  xmlReadMemory: { parameters: ["buffer", "i32", "buffer", "buffer", "i32"], result: "pointer" },
  xmlFreeDoc: { parameters: ["pointer"], result: "void" },
  xmlCreateIOParserCtxt: {
    parameters: ["buffer", "pointer", "function", "pointer", "pointer", "i32"],
    result: "pointer",
  },
  xmlCtxtUseOptions: { parameters: ["pointer", "i32"], result: "i32" },
  xmlParseDocument: { parameters: ["pointer"], result: "i32" },
  xmlXPathCastStringToNumber: { parameters: ["buffer"], result: "f64" },
  xmlFreeParserCtxt: { parameters: ["pointer"], result: "void" },

  exsltRegisterAll: { parameters: [], result: "void" },
  xsltSetGenericErrorFunc: { parameters: ["pointer", "pointer"], result: "void" },
  xsltParseStylesheetDoc: { parameters: ["pointer"], result: "pointer" },
  xsltNewSecurityPrefs: { parameters: [], result: "pointer" },
  xsltSetSecurityPrefs: { parameters: ["pointer", "i32", "pointer"], result: "i32" },
  xsltSetDefaultSecurityPrefs: { parameters: ["pointer"], result: "void" },
  xsltSecurityForbid: { type: "pointer" },
  xsltNewTransformContext: { parameters: ["pointer", "pointer"], result: "pointer" },
  xsltSetCtxtSecurityPrefs: { parameters: ["pointer", "pointer"], result: "i32" },
  xsltSetCtxtParseOptions: { parameters: ["pointer", "i32"], result: "i32" },
  xsltSetTransformErrorFunc: { parameters: ["pointer", "pointer", "pointer"], result: "void" },
  xsltQuoteOneUserParam: { parameters: ["pointer", "buffer", "buffer"], result: "i32" },
  xsltApplyStylesheetUser: {
    parameters: ["pointer", "pointer", "pointer", "pointer", "pointer", "pointer"],
    result: "pointer",
  },
  xsltSaveResultToString: { parameters: ["buffer", "buffer", "pointer", "pointer"], result: "i32" },
  xsltFreeTransformContext: { parameters: ["pointer"], result: "void" },
} as const;

const MIMALLOC_NAMES = ["libmimalloc.so.3", "libmimalloc.so.2"];
/** RTLD_NOW | RTLD_NODELETE. */
const NOW_AND_NO_DELETE = 0x1002;
const ADDRESS = { type: "pointer" } as const;
const MIMALLOC = { mi_free: ADDRESS, mi_malloc: ADDRESS, mi_realloc: ADDRESS, mi_strdup: ADDRESS };

export type Native = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

/** xmlParserOption. */
export const PARSE = { ENTITIES: 1 << 1, NO_NETWORK: 1 << 11, NO_CDATA: 1 << 14, COMPACT: 1 << 16, HUGE: 1 << 19 };

/** Offsets in the struct xmlError, and the values of its fields that matter here. */
const ERROR = { code: 4, message: 8, level: 16, file: 24, line: 32 };
const LEVEL_WARNING = 1;
const NO_MEMORY = 2;
/** Reported as errors, though the document is well-formed: an odd namespace URI, a repeated or odd ID. */
const HARMLESS = new Set([99, 513, 539]);

export interface XmlError {
  message: string;
  line: number;
  file?: string;
  isOutOfMemory: boolean;
}

export const native: Native | undefined = CANDIDATES.values().map((path) => tryToOpen(path, SYMBOLS)).find(Boolean);
if (native) {
  loadForGood(native, CANDIDATES[0]);
  useMimalloc(native);
  native.xmlInitParser();
}

/** A third of a transform is otherwise spent in the C library's allocator. It must precede libxml2's first block. */
function useMimalloc(library: Native): void {
  const name = MIMALLOC_NAMES.find((name) => loadForGood(library, name));
  const faster = name && tryToOpen(name, MIMALLOC);
  if (faster) library.xmlMemSetup(faster.mi_free, faster.mi_malloc, faster.mi_realloc, faster.mi_strdup);
}

/** Deno unloads a library with its last isolate, but threads that have used it run its code as they end. */
function loadForGood(library: Native, name: string): boolean {
  return Boolean(library.dlopen?.(cString(name), NOW_AND_NO_DELETE));
}

function tryToOpen<const Symbols extends Deno.ForeignLibraryInterface>(
  path: string,
  symbols: Symbols,
): Deno.DynamicLibrary<Symbols>["symbols"] | undefined {
  try {
    return Deno.dlopen(path, symbols).symbols;
  } catch {
    return undefined;
  }
}

/** Keeps the first error that libxml2 meets on this thread. */
export class FirstError {
  #error?: XmlError;

  #callback = new Deno.UnsafeCallback({ parameters: ["pointer", "pointer"], result: "void" }, (_, pointer) => {
    const error = new Deno.UnsafePointerView(pointer!);
    const code = error.getInt32(ERROR.code);
    if (this.#error || error.getInt32(ERROR.level) <= LEVEL_WARNING || HARMLESS.has(code)) return;
    this.#error = {
      message: stringAt(error.getPointer(ERROR.message))?.trim().replaceAll("\n", " ") ?? "out of memory",
      file: stringAt(error.getPointer(ERROR.file)),
      line: error.getInt32(ERROR.line),
      isOutOfMemory: code === NO_MEMORY,
    };
  });

  constructor(private readonly library: Native) {}

  /** Forgets what came before. */
  listen(): void {
    this.#error = undefined;
    this.library.xmlSetStructuredErrorFunc(null, this.#callback.pointer);
  }

  get error(): XmlError | undefined {
    return this.#error;
  }
}

export function cString(text: string): Uint8Array<ArrayBuffer> {
  return Buffer.from(`${text}\0`);
}

export function stringAt(pointer: Deno.PointerValue): string | undefined {
  return pointer ? Deno.UnsafePointerView.getCString(pointer) : undefined;
}
