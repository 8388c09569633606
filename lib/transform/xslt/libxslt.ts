/** XSLT 1.0 with EXSLT. */

import { Buffer } from "node:buffer";
import { pathToFileURL } from "node:url";
import { readProlog } from "../../formats/xml/doctype.ts";
import { decoderFor } from "../../formats/text.ts";
import { reasonOf, SettingsError } from "../../errors.ts";
import { cString, FirstError, native, PARSE, stringAt } from "../native.ts";
import { type Compiled, inputUrl, type Program, type Result, SideFiles } from "./engine.ts";

const lib = native!;

/** xsltSecurityOption: reading a file, then writing one, making a folder, and reading and writing on the network. */
const [READ_FILE, ...FORBIDDEN] = [1, 2, 3, 4, 5];
const INPUT_OPTIONS = PARSE.NO_NETWORK | PARSE.NO_CDATA | PARSE.COMPACT | PARSE.HUGE;
const SIDE_FILE_OPTIONS = PARSE.NO_NETWORK | PARSE.NO_CDATA | PARSE.ENTITIES;
/** M_MXFAST. */
const MAX_FAST_BLOCK = 1;
const FREE = { parameters: ["pointer"], result: "void" } as const;
const MAX_REPORT_BYTES = 1 << 20;
const QUOTED_REPORT_LENGTH = 1000;
/** Mistakes in a stylesheet that libxslt finds only when it runs into them. */
const LATE_MISTAKE =
  /Undefined (variable|namespace prefix)|Unregistered function|called template .* not found|Invalid number of arg/;

/** libxslt reports through a function like printf, which only C can be. So it prints to a file in memory. */
const report = lib.fmemopen(null, BigInt(MAX_REPORT_BYTES), cString("w+"));
const errors = new FirstError(lib);
/** A variable that points to whichever allocator's `free` is in use. */
const xmlFree = new Deno.UnsafeFnPointer(
  new Deno.UnsafePointerView(lib.xmlFree!).getPointer() as Deno.PointerObject<typeof FREE>,
  FREE,
);

export function compile(program: Program): Compiled {
  // Trees are freed whole, and then glibc's lists of small blocks cost more than they save: about a tenth of the time.
  lib.mallopt?.(MAX_FAST_BLOCK, 0);
  lib.exsltRegisterAll();
  lib.xmlSetGenericErrorFunc(report, lib.fprintf);
  lib.xsltSetGenericErrorFunc(report, lib.fprintf);
  lib.xsltSetDefaultSecurityPrefs(restrictions());

  const url = cString(inputUrl(program));
  const stylesheet = lib.xsltParseStylesheetDoc(parse(Buffer.from(withXmlOutput(program.path)), url));
  const complaints = takeReport();
  // libxslt would run a stylesheet with a misspelt instruction, and leave out what that was to write.
  if (!stylesheet || complaints.includes("unknown xsl:")) {
    throw new SettingsError(`${program.original}: ${explain(complaints)}`);
  }

  const sideFiles = new SideFiles(program, checkDoctype);
  let refusal: string | undefined;
  const security = guardReading(sideFiles, (reason) => refusal ??= reason);

  return (input, params): Result => {
    refusal = undefined;
    using cleanUp = new DisposableStack();
    const source = cleanUp.adopt(parse(input, url), lib.xmlFreeDoc);
    const context = cleanUp.adopt(lib.xsltNewTransformContext(stylesheet, source), lib.xsltFreeTransformContext);
    lib.xsltSetCtxtSecurityPrefs(security, context);
    lib.xsltSetCtxtParseOptions(context, SIDE_FILE_OPTIONS);
    lib.xsltSetTransformErrorFunc(context, report, lib.fprintf);
    for (const [name, value] of Object.entries(params)) {
      lib.xsltQuoteOneUserParam(context, cString(name), cString(value));
    }
    const result = cleanUp.adopt(
      lib.xsltApplyStylesheetUser(stylesheet, source, null, null, null, context),
      lib.xmlFreeDoc,
    );
    const messages = takeReport();
    // A side file that cannot be parsed does not stop libxslt: its look-ups would just find nothing.
    if (result && !errors.error && !refusal) {
      return { bytes: serialize(result, stylesheet), messages, sideBytes: sideFiles.bytes };
    }
    const reason = refusal ?? explain(messages);
    throw new (LATE_MISTAKE.test(reason) ? SettingsError : Error)(`${program.original}: ${reason}`);
  };
}

/** An importing stylesheet's xsl:output outranks the imported one's. */
function withXmlOutput(path: string): string {
  return `<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
    <import href="${pathToFileURL(path).href.replaceAll("&", "&amp;")}"/>
    <output method="xml" encoding="UTF-8"/>
  </stylesheet>`;
}

function parse(xml: Uint8Array<ArrayBuffer>, url: Uint8Array<ArrayBuffer>): Deno.PointerValue {
  errors.listen();
  const document = lib.xmlReadMemory(xml, xml.length, url, null, INPUT_OPTIONS);
  if (document && !errors.error) return document;
  lib.xmlFreeDoc(document);
  throw new Error(`libxml2 could not read the input: ${errors.error?.message}`);
}

function serialize(result: Deno.PointerValue, stylesheet: Deno.PointerValue): Uint8Array<ArrayBuffer> {
  const [address, length] = [new BigUint64Array(1), new Int32Array(1)];
  const status = lib.xsltSaveResultToString(address, length, result, stylesheet);
  const text = Deno.UnsafePointer.create(address[0]);
  try {
    if (status !== 0 || errors.error) throw new Error(`libxslt could not write its result: ${errors.error?.message}`);
    const bytes = new Uint8Array(length[0]);
    if (text) Deno.UnsafePointerView.copyInto(text, bytes);
    return bytes;
  } finally {
    xmlFree.call(text);
  }
}

function restrictions(): Deno.PointerValue {
  const preferences = lib.xsltNewSecurityPrefs();
  for (const option of FORBIDDEN) lib.xsltSetSecurityPrefs(preferences, option, lib.xsltSecurityForbid);
  return preferences;
}

function guardReading(sideFiles: SideFiles, refuse: (reason: string) => void): Deno.PointerValue {
  const mayRead = new Deno.UnsafeCallback(
    { parameters: ["pointer", "pointer", "pointer"], result: "i32" },
    (_, __, path) => {
      try {
        sideFiles.assertAllowed(stringAt(path) ?? "");
        return 1;
      } catch (error) {
        refuse(reasonOf(error));
        return 0;
      }
    },
  );
  const preferences = restrictions();
  lib.xsltSetSecurityPrefs(preferences, READ_FILE, mayRead.pointer);
  return preferences;
}

function checkDoctype(path: string): void {
  const bytes = Deno.readFileSync(path);
  const { doctype } = readProlog(decoderFor(bytes).decode(bytes));
  if (doctype?.hasExternalEntities) throw new Error(`${path} declares an external entity, and those are never read`);
  // libxml2 applies them only with an option that also has it load external DTDs.
  if (doctype?.hasDefaults) {
    throw new Error(`${path} has default attributes in its DOCTYPE; write them in its elements`);
  }
}

function takeReport(): string {
  const text = Buffer.alloc(Math.max(0, lib.ftell(report)));
  if (text.length === 0) return "";
  lib.rewind(report);
  lib.fread(text, 1n, BigInt(text.length), report);
  lib.rewind(report);
  return text.toString().trim();
}

/** From the first error on. With none, xsl:message stopped the transform, and its text comes last. */
function explain(printed: string): string {
  const { error } = errors;
  const start = printed.search(/^(compilation|runtime) error/m);
  const excerpt = start < 0 ? printed.slice(-QUOTED_REPORT_LENGTH) : printed.slice(start, start + QUOTED_REPORT_LENGTH);
  const parsing = error && (error.file ? `${error.file} line ${error.line}: ${error.message}` : error.message);
  return [...excerpt.split("\n").slice(0, 4), parsing].filter(Boolean).join("; ").replaceAll("file file://", "");
}
