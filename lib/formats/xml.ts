/** An XML document in memory, checked to be whole, with every name cut to its local part. */
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { reasonOf, Rejection } from "../errors.ts";
import type { Content } from "./content.ts";
import { withoutDoctype } from "./doctype.ts";
import { textOf } from "./text.ts";
import { decodeReferences } from "./xml-references.ts";

const MAX_LENGTH = 50_000_000;
const MAX_DEPTH = 100;
const ATTRIBUTES = ":@";
const TEXT = "#text";
const CDATA = "#cdata";
const POSITION = XMLParser.getMetaDataSymbol() as symbol;

export interface XmlElement {
  name: string;
  line: number;
  attributes: Record<string, string>;
  /** Text and elements, in their order. */
  children: (XmlElement | string)[];
  parent?: XmlElement;
}

/** The library's form of a node: `{ [name]: children, ":@": attributes }`. */
type ParsedNode = Record<string | symbol, unknown>;

/** Returns the document itself, whose one child is the root element. */
export async function readXml(content: Content, encoding?: string): Promise<XmlElement> {
  const text = await wholeText(content, encoding);
  // The parser by itself accepts a file that was cut short.
  const verdict = XMLValidator.validate(text);
  if (verdict !== true) throw malformed(verdict.err, text);
  const document: XmlElement = { name: "", line: 1, attributes: {}, children: [] };
  adopt(document, parse(text), lineCounter(text));
  if (elementsOf(document).length !== 1) {
    throw new Rejection("The file is not well-formed XML: it must have one root element");
  }
  return document;
}

export function elementsOf({ children }: XmlElement): XmlElement[] {
  return children.filter((child) => typeof child !== "string");
}

async function wholeText(content: Content, encoding?: string): Promise<string> {
  let text = "";
  for await (const piece of textOf(content, encoding)) text = withinLimit(text + piece);
  if (text.trim() === "") throw new Rejection("The file is empty");
  // Templates often leave a blank line above the declaration. It moves below, to keep the lines' numbers.
  return withinLimit(withoutDoctype(text.replace(/^(\s+)(<\?xml\s[^>]*>)/, "$2$1")));
}

function withinLimit(text: string): string {
  if (text.length <= MAX_LENGTH) return text;
  throw new Rejection(
    `The file is longer than the limit for XML of ${MAX_LENGTH} characters; send it in several files`,
  );
}

function parse(text: string): ParsedNode[] {
  const parser = new XMLParser({
    preserveOrder: true,
    captureMetaData: true,
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    parseTagValue: false,
    trimValues: false,
    ignorePiTags: true,
    cdataPropName: CDATA,
    maxNestedTags: MAX_DEPTH,
    jPath: false,
    // The library would leave an unknown entity, and drop a bad reference.
    processEntities: false,
  });
  try {
    return parser.parse(text);
  } catch (error) {
    const isTooDeep = /nested/i.test(reasonOf(error));
    throw new Rejection(
      `The XML cannot be read: ${isTooDeep ? `it is nested more than ${MAX_DEPTH} deep` : reasonOf(error)}`,
    );
  }
}

function adopt(parent: XmlElement, nodes: ParsedNode[], lineAt: (offset: number) => number): void {
  parent.children = nodes.map((node) => {
    if (TEXT in node) return decodeReferences(node[TEXT] as string, parent.line);
    if (CDATA in node) return (node[CDATA] as ParsedNode[]).map((text) => text[TEXT]).join("");
    const [name] = Object.keys(node);
    const line = lineAt((node[POSITION] as { startIndex: number }).startIndex);
    const element: XmlElement = { name: localName(name), line, attributes: {}, children: [], parent };
    for (const [key, value] of Object.entries(node[ATTRIBUTES] ?? {})) {
      const attribute = `@${localName(key.slice(1))}`;
      // An attribute with no prefix is the element's own, and wins over xml:id or xsi:type.
      if (key.startsWith("@xmlns") || (attribute !== key && attribute in element.attributes)) continue;
      element.attributes[attribute] = decodeReferences(value.replace(/[\t\n]/g, " "), line);
    }
    adopt(element, node[name] as ParsedNode[], lineAt);
    node[name] = undefined;
    return element;
  });
}

export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** Offsets must be asked in rising order. */
function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let lineEnd = text.indexOf("\n");
  return (offset) => {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    return line;
  };
}

function malformed({ msg, line }: { msg: string; line: number }, text: string): Rejection {
  const isCutShort = /^Invalid '\[|^Unclosed tag/.test(msg) || (text.includes("<") && !text.trimEnd().endsWith(">"));
  return Rejection.of(
    isCutShort
      ? {
        line: lineCounter(text)(text.trimEnd().length),
        message: "the XML ends before its elements are closed; the file may be truncated",
      }
      : { line, message: `the file is not well-formed XML: ${msg.slice(0, 200)}` },
  );
}
