/** XPath as a syntax tree, in the shape that the W3C's XQueryX gives it. */

import fontoxpath from "fontoxpath";
import type { XsltElement } from "../xslt/stylesheet.ts";
import { Obstacle } from "./obstacle.ts";

export interface Syntax {
  type: string;
  text: string;
  prefix?: string;
  URI?: string;
  children: Syntax[];
}

/** fontoxpath builds its tree through a DOM of the caller's choosing; this is the least that serves. */
const builder = {
  createElementNS: (_: string, name: string): Syntax => ({ type: withoutPrefix(name), text: "", children: [] }),
  createComment: (): string => "",
  createTextNode: (text: string): string => text,
  setAttributeNS: (node: Syntax, _: string, name: string, value: string) =>
    Object.assign(node, { [withoutPrefix(name)]: value }),
  insertBefore: (node: Syntax, child: Syntax | string) =>
    typeof child === "string" ? node.text += child : node.children.push(child),
};
const parseScript = fontoxpath.parseScript as unknown as (
  xpath: string,
  options: object,
  factory: typeof builder,
  writer: typeof builder,
) => Syntax;

const VALUE_TEMPLATE = /\{\{|\{((?:[^}'"]|'[^']*'|"[^"]*")*)\}/g;

const parsed = new Map<string, Syntax>();

export function parseXPath(xpath: string): Syntax {
  if (parsed.has(xpath)) return parsed.get(xpath)!;
  try {
    const module = parseScript(xpath, { language: "XPath3.1", annotateAst: false }, builder, builder);
    const [expression] = childOf(childOf(module, "mainModule")!, "queryBody")!.children;
    parsed.set(xpath, expression);
    return expression;
  } catch {
    throw new Obstacle(`the unfamiliar expression ${xpath}`);
  }
}

/** The expressions between the braces of "a {b} c". */
export function expressionsIn(valueTemplate: string): Syntax[] {
  return [...valueTemplate.matchAll(VALUE_TEMPLATE)].filter(([, xpath]) => xpath).map(([, xpath]) => parseXPath(xpath));
}

export function childOf(node: Syntax, type: string): Syntax | undefined {
  return node.children.find((child) => child.type === type);
}

export function namespaceOf({ prefix, URI }: Pick<Syntax, "prefix" | "URI">, element: XsltElement): string {
  return prefix ? element.namespaces[prefix] : URI ?? "";
}

/** The name of a variable, template, mode, key or function, whatever prefix it was written with. */
export function fullName(name: string | Syntax, element: XsltElement): string {
  if (typeof name !== "string") return `{${namespaceOf(name, element)}}${name.text}`;
  const [local, prefix] = name.trim().split(":").reverse();
  return `{${namespaceOf({ prefix }, element)}}${local}`;
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}
