/** XPath as a syntax tree, in the shape that the W3C's XQueryX gives it. */

import fontoxpath from "fontoxpath";
import { VALUE_TEMPLATE, type XsltElement } from "../stylesheet.ts";
import { Obstacle } from "../obstacle.ts";

export interface Syntax {
  type: string;
  text: string;
  prefix?: string;
  URI?: string;
  children: Syntax[];
  /** Where a call that may use a total stands in its expression's text. */
  span?: Span;
}

export interface Span {
  xpath: string;
  start: number;
  end: number;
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

/** A string, a name with any bracket that follows it, or a bracket. */
const TOKEN = /'[^']*'|"[^"]*"|(?<name>[$@]?[\p{L}_](?:[\p{L}\p{N}_.-]|:(?!:))*)(?:\s*\()?|[()]/gu;
const MAY_USE_TOTAL = /^(count|sum|exists|empty|boolean|not|position|last)$/;

const parsed = new Map<string, Syntax>();

export function parseXPath(xpath: string): Syntax {
  if (parsed.has(xpath)) return parsed.get(xpath)!;
  try {
    const module = parseScript(xpath, { language: "XPath3.1", annotateAst: false }, builder, builder);
    const [expression] = childOf(childOf(module, "mainModule")!, "queryBody")!.children;
    addSpans(xpath, expression);
    parsed.set(xpath, expression);
    return expression;
  } catch {
    throw new Obstacle(`the unfamiliar expression ${xpath}`);
  }
}

/** The tree has no positions, but its calls come in the order of the text. */
function addSpans(xpath: string, expression: Syntax): void {
  const callsIn = (node: Syntax): Syntax[] => [...mayUseTotal(node) ? [node] : [], ...node.children.flatMap(callsIn)];
  const spans: Span[] = [];
  const open: Span[] = [];
  for (const { 0: token, index, groups } of xpath.matchAll(TOKEN)) {
    if (token === ")") Object.assign(open.pop() ?? {}, { end: index + 1 });
    if (!token.endsWith("(")) continue;
    open.push({ xpath, start: index, end: index });
    if (MAY_USE_TOTAL.test(groups!.name)) spans.push(open.at(-1)!);
  }
  const calls = callsIn(expression);
  const agree = spans.length === calls.length && !xpath.includes("(:") &&
    calls.every((call, index) => xpath.startsWith(call.children[0].text, spans[index].start));
  if (agree) calls.forEach((call, index) => call.span = spans[index]);
}

function mayUseTotal({ type, children: [name] }: Syntax): boolean {
  return type === "functionCallExpr" && !name.prefix && !name.URI && MAY_USE_TOTAL.test(name.text);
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
