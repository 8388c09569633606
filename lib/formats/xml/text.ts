/** An XML file as plain text: the declaration first and true for UTF-8, the DOCTYPE applied, and every line in place. */
import { CutShort, Rejection } from "../../errors.ts";
import { quote } from "../../text.ts";
import { chunksOf, type Content } from "../content.ts";
import { type Doctype, readProlog } from "./doctype.ts";
import { countLineEnds, decoderFor, textOf } from "../text.ts";

const MAX_PROLOG_LENGTH = 1_000_000;
const DECLARATION = /<\?xml\s[^>]*>/;
const DECLARED_ENCODING = /^(<\?xml\s[^>]*?encoding\s*=\s*["'])([^"']*)/;

interface Start {
  /** What the file has before its DOCTYPE or root element, and what should stand there. */
  before: string;
  prolog: string;
  doctype?: Doctype;
  body: string;
}

export async function* xmlText(content: Content, encoding?: string): AsyncGenerator<string> {
  await using texts = textOf(content, encoding);
  const { prolog, doctype, body } = await readStart(texts);
  yield prolog + (doctype?.replacement ?? "");
  yield doctype?.apply(body, false) ?? body;
  for await (const text of texts) yield doctype?.apply(text, false) ?? text;
  if (doctype) yield doctype.apply("", true);
}

/** Whether the file's own bytes will do in place of `xmlText`. Only its start is read. */
export async function isPlainXml(content: Content, encoding?: string): Promise<boolean> {
  await using texts = textOf(content, encoding);
  await using chunks = chunksOf(content);
  const { before, prolog, doctype } = await readStart(texts);
  return !doctype && prolog === before && decoderFor((await chunks.next()).value, encoding).encoding === "utf-8";
}

async function readStart(texts: AsyncIterator<string>): Promise<Start> {
  let start = "";
  for (let next; start.length < MAX_PROLOG_LENGTH && !(next = await texts.next()).done;) start += next.value;
  if (start.trim() === "") throw new CutShort("The file is empty");
  const { before, doctype } = readProlog(start);
  const body = start.slice(before.length + (doctype?.length ?? 0));
  if (!/^\s*(?:<|$)/.test(body)) refuseStart(start, body);
  // Templates often leave a blank line above the declaration. It moves below, to keep the lines' numbers.
  const prolog = before.replace(/^(\s+)(<\?xml\s[^>]*>)/, "$2$1")
    .replace(DECLARED_ENCODING, (all, key, name) => /^utf-8$/i.test(name) ? all : `${key}UTF-8`);
  const declaration = start.search(DECLARATION);
  // Further in, a declaration may be part of a document that this one quotes.
  if (declaration > 0 && !/^\s*$|<!\[CDATA\[|<!--/.test(start.slice(0, declaration))) refuseStart(start, body);
  return { before, prolog, doctype, body };
}

function refuseStart(start: string, body: string): never {
  const declaration = start.search(DECLARATION);
  const before = start.slice(0, Math.max(declaration, 0)).trim();
  if (before === "") {
    throw new Rejection(
      `The file is not XML, or not well-formed XML: where the root element should be, it has ${quote(body.trim())}`,
    );
  }
  throw Rejection.of({
    line: 1 + countLineEnds(start.slice(0, declaration)),
    message: `the XML is not well-formed: ${quote(before)} comes before the declaration <?xml …?>, ` +
      "which must begin the file; remove it",
  });
}
