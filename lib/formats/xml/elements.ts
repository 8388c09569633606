/** Turns a stretch of XML that has passed `XmlCheck` into elements, with every name cut to its local part. */
import { XMLParser } from "fast-xml-parser";
import { localName, TreeElement } from "../tree/element.ts";
import { MAX_DEPTH } from "./check.ts";

const PREDEFINED: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
/** What is not a tag. The library trips over a lone quote in the last two. */
const MARKUP = /<!\[CDATA\[([^]*?)\]\]>|<!--[^]*?-->|<\?[^]*?\?>|<!DOCTYPE[^]*?\]>/g;
/** The library refuses or renames such names as "constructor". With a prefix they pass, and prefixes are cut. */
const RESERVED = new RegExp(
  `(</?)(?=(?:${[...Object.getOwnPropertyNames(Object.prototype), "prototype"].join("|")})[\\s/>])`,
  "g",
);

interface ParsedNode {
  "children"?: ParsedNode[];
  ":@"?: Record<string, string>;
  "#text"?: string;
}

/** The names of the elements that are being parsed, in the order of their start tags. */
let names: string[] = [];

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  tagValueProcessor: () => undefined,
  trimValues: false,
  maxNestedTags: MAX_DEPTH + 1,
  jPath: false,
  processEntities: false,
  // The library makes each name a key. With one key for all, its nodes have one shape, which is much faster.
  updateTag: (name) => (names.push(name), "children"),
});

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

export function parseElements(text: string, firstLine: number, parent?: TreeElement): TreeElement[] {
  const xml = withTagsOnly(text);
  const nextLine = startTagLines(xml, firstLine);
  let count = 0;

  function elementsOf(nodes: ParsedNode[], parent?: TreeElement): TreeElement[] {
    const elements: TreeElement[] = [];
    let hasText = false;
    for (const node of nodes) {
      const { children } = node;
      if (!children) {
        hasText ||= node["#text"]!.trim() !== "";
        continue;
      }
      const element = new XmlElement(localName(names[count++]), nextLine(), parent);
      element.attributes = node[":@"];
      const onlyText = children.length === 1 ? children[0]["#text"] : undefined;
      if (onlyText !== undefined) element.ownText = decoded(onlyText).trim();
      else if (children.length > 0) element.children = elementsOf(children, element);
      elements.push(element);
    }
    if (hasText && parent) parent.ownText = decoded(nodes.map(textOf).join("")).trim();
    return elements;
  }

  names = [];
  return elementsOf(parser.parse(xml), parent);
}

/** The same elements and text on the same lines, where every "<" begins a tag or an empty comment. */
function withTagsOnly(text: string): string {
  return text.replace(
    MARKUP,
    (markup, data?: string) =>
      data?.replaceAll("&", "&amp;").replaceAll("<", "&lt;") ?? `<!--${markup.replace(/[^\n]+/g, "")}-->`,
  ).replace(RESERVED, "$1x:");
}

/** Each call gives the line of the next start tag. */
function startTagLines(xml: string, line: number): () => number {
  let tag = -1;
  let lineEnd = xml.indexOf("\n");
  return () => {
    do tag = xml.indexOf("<", tag + 1); while (xml[tag + 1] === "/" || xml[tag + 1] === "!");
    for (; lineEnd >= 0 && lineEnd < tag; line++) lineEnd = xml.indexOf("\n", lineEnd + 1);
    return line;
  };
}

function textOf(node: ParsedNode): string {
  return node["#text"] ?? node.children!.map(textOf).join("");
}

function decoded(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(/&(#?)(\w+);/g, (_, hash, name) => hash ? String.fromCodePoint(+`0${name}`) : PREDEFINED[name]);
}

function localKey(key: string): string {
  return `@${localName(key.slice(1))}`;
}
