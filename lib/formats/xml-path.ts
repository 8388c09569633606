/** The paths of mappers: `a/b`, `@c`, `..`, `/root/a`, `a[2]`, `a[b='x']` and `a[@c='x']`. Prefixes are ignored. */
import { elementsOf, localName, type XmlElement } from "./xml.ts";

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.:-]*`;
const CONDITION = String.raw`\[\s*(?:(\d+)|([^\]=]+?)\s*=\s*(?:'([^']*)'|"([^"]*)"))\s*\]`;
const STEP = new RegExp(String.raw`(\.\.?|\*|@?${NAME})(?:${CONDITION})?(?:/(?!$)|$)`, "guy");

type Step = (element: XmlElement) => XmlElement[];

const compiled = new Map<string, Step[]>();

/** An attribute comes back as an element that holds its value. */
export function select(from: XmlElement, path: string): XmlElement[] {
  return compilePath(path).reduce((found, step) => found.length === 1 ? step(found[0]) : found.flatMap(step), [from]);
}

/** The trimmed text. An element that holds only other elements has none, since theirs would run together. */
export function textIn(element: XmlElement): string {
  const hasText = element.children.some((child) => typeof child === "string" && child.trim() !== "");
  return hasText ? allText(element).trim() : "";
}

/** Throws if the path is malformed. */
export function compilePath(path: string): Step[] {
  return compiled.getOrInsertComputed(path, () => {
    const relative = path.replace(/^\//, "");
    const matches = [...relative.matchAll(STEP)];
    if (matches.length === 0 || matches.map(([step]) => step).join("") !== relative) {
      throw new Error(`"${path}" is not a path such as "items/item", "@id" or "part[@type='main']/code"`);
    }
    return [...(relative === path ? [] : [documentOf]), ...matches.map(compileStep)];
  });
}

function compileStep([, name, position, path, single, double]: RegExpMatchArray): Step {
  const step = axis(name);
  if (position) return (element) => step(element).slice(+position - 1, +position);
  if (!path) return step;
  compilePath(path);
  return (element) => step(element).filter((found) => select(found, path).map(textIn).includes(single ?? double));
}

function axis(step: string): Step {
  if (step === ".") return (element) => [element];
  if (step === "..") return ({ parent }) => parent ? [parent] : [];
  if (step === "*") return elementsOf;
  if (!step.startsWith("@")) return (element) => childrenNamed(element, localName(step));
  const name = `@${localName(step.slice(1))}`;
  return (parent) =>
    name in parent.attributes
      ? [{ name, line: parent.line, attributes: {}, children: [parent.attributes[name]], parent }]
      : [];
}

const MANY_CHILDREN = 100;
const indexes = new WeakMap<XmlElement, Map<string, XmlElement[]>>();

/** Each of an order's lines may look up a field of the order, so a large element is searched only once. */
function childrenNamed(element: XmlElement, name: string): XmlElement[] {
  if (element.children.length < MANY_CHILDREN) return elementsOf(element).filter((child) => child.name === name);
  return indexes.getOrInsertComputed(element, () => Map.groupBy(elementsOf(element), (child) => child.name)).get(
    name,
  ) ?? [];
}

function documentOf(element: XmlElement): XmlElement[] {
  return element.parent ? documentOf(element.parent) : [element];
}

function allText(node: XmlElement | string): string {
  return typeof node === "string" ? node : node.children.map(allText).join("");
}
