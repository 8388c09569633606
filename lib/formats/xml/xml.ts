/** XML as a tree, with every name cut to its local part. fast-xml-parser gets a few orders or lines at a time. */
import { XMLParser } from "fast-xml-parser";
import { Rejection } from "../../errors.ts";
import { localName, TreeElement } from "../tree/element.ts";
import { type ReadTree, treeFormat } from "../tree/format.ts";
import { Outline } from "../tree/outline.ts";
import { MAX_DEPTH, XmlCheck } from "./check.ts";
import { xmlText } from "./text.ts";

const MAX_TEXT_LENGTH = 50_000_000;
const ATTRIBUTES = ":@";
const TEXT = "#text";
const CDATA = "#cdata";
const POSITION = XMLParser.getMetaDataSymbol() as symbol;
const PREDEFINED: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const RESERVED = new Set([...Object.getOwnPropertyNames(Object.prototype), "prototype"]);
/** The last two are taken out, since the library trips over a lone quote in them. */
const MARKUP = /(<!\[CDATA\[[^]*?\]\]>|<!--[^]*?-->)|<\?[^]*?\?>|<!DOCTYPE[^]*?\]>/g;

/** The library's form of a node: `{ [name]: children, ":@": attributes }`. */
type ParsedNode = Record<string | symbol, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  captureMetaData: true,
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  trimValues: false,
  cdataPropName: CDATA,
  maxNestedTags: MAX_DEPTH + 1,
  jPath: false,
  processEntities: false,
  // The library refuses or renames such names as "constructor". With a prefix they pass, and prefixes are cut.
  transformTagName: (name) => RESERVED.has(name) ? `x:${name}` : name,
});

export const readXml: ReadTree = async (content, { encoding }) => {
  using untilRead = new DisposableStack();
  const outline = untilRead.use(new Outline(parse));
  const check = new XmlCheck(outline);
  for await (const text of xmlText(content, encoding)) {
    outline.spool.append(text);
    check.write(text);
    if (outline.spool.length - outline.position > MAX_TEXT_LENGTH) {
      throw new Rejection(`A text or a tag is longer than the limit of ${MAX_TEXT_LENGTH} characters`);
    }
  }
  check.end();
  untilRead.move();
  return {
    roots: () => [outline.document()],
    get holds() {
      return `its root element is <${outline.document().named("*")[0].name}>`;
    },
    [Symbol.dispose]: () => outline[Symbol.dispose](),
  };
};

export default treeFormat(readXml);

class XmlElement extends TreeElement {
  /** As the file has them, each name after an "@". */
  attributes?: Record<string, string>;

  override named(name: string): TreeElement[] {
    if (!name.startsWith("@")) return super.named(name);
    // An attribute with no prefix is the element's own, and wins over xml:id or xsi:type.
    const value = this.attributes?.[name] ?? this.attributes?.[this.keys().find((key) => localKey(key) === name) ?? ""];
    if (value === undefined) return [];
    return [new TreeElement(name, this.line, this, decoded(value.replace(/[\t\n]/g, " ")).trim())];
  }

  override valueNames(): string[] {
    return this.keys().map(localKey);
  }

  private keys(): string[] {
    return Object.keys(this.attributes ?? {}).filter((key) => !key.startsWith("@xmlns"));
  }
}

/** The text has passed `XmlCheck`. */
function parse(text: string, firstLine: number, parent?: TreeElement): TreeElement[] {
  const xml = text.replace(MARKUP, (markup, kept) => kept ?? `<!--${markup.replace(/[^\n]+/g, "")}-->`);
  let line = firstLine;
  let lineEnd = xml.indexOf("\n");

  function elementsOf(nodes: ParsedNode[], parent?: TreeElement): TreeElement[] {
    const elements: TreeElement[] = [];
    let hasText = false;
    for (const node of nodes) {
      const name = nameOf(node);
      if (name === TEXT || name === CDATA) {
        hasText ||= textOf(node).trim() !== "";
        continue;
      }
      const { startIndex } = node[POSITION] as { startIndex: number };
      for (; lineEnd >= 0 && lineEnd < startIndex; line++) lineEnd = xml.indexOf("\n", lineEnd + 1);
      const element = new XmlElement(localName(name), line, parent);
      element.attributes = node[ATTRIBUTES] as Record<string, string> | undefined;
      const children = node[name] as ParsedNode[];
      const onlyText = children.length === 1 ? children[0][TEXT] as string | undefined : undefined;
      if (onlyText !== undefined) element.ownText = decoded(onlyText).trim();
      else if (children.length > 0) element.children = elementsOf(children, element);
      elements.push(element);
    }
    if (hasText && parent) parent.ownText = nodes.map(textOf).join("").trim();
    return elements;
  }

  return elementsOf(parser.parse(xml), parent);
}

function nameOf(node: ParsedNode): string {
  for (const name in node) return name;
  return TEXT;
}

function textOf(node: ParsedNode): string {
  const name = nameOf(node);
  if (name === TEXT) return decoded(node[TEXT] as string);
  return (node[name] as ParsedNode[]).map((child) => name === CDATA ? child[TEXT] : textOf(child)).join("");
}

function decoded(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(/&(#?)(\w+);/g, (_, hash, name) => hash ? String.fromCodePoint(+`0${name}`) : PREDEFINED[name]);
}

function localKey(key: string): string {
  return `@${localName(key.slice(1))}`;
}
