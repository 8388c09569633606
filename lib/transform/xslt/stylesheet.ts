/** Reads a stylesheet, with all that it includes and imports, to choose an engine and to judge batches. */

import { fileURLToPath, pathToFileURL } from "node:url";
import { SaxesParser, type SaxesTagNS } from "saxes";
import { textOf } from "../../formats/text.ts";
import { reasonOf, SettingsError } from "../../errors.ts";
import { readProlog, withoutDoctype } from "../../formats/xml/doctype.ts";

export const XSLT = "http://www.w3.org/1999/XSL/Transform";
export const EXSLT_FUNCTIONS = "http://exslt.org/functions";

/** Finds the expressions between the braces of "a {b} c". */
export const VALUE_TEMPLATE = /\{\{|\{((?:[^}'"]|'[^']*'|"[^"]*")*)\}/g;

/** SaxonJS's ways of calling JavaScript, and so the network. */
const SCRIPTING = /saxonica\.com\/ns\/(interactiveXSLT|globalJS)/;

export interface XsltElement {
  uri: string;
  name: string;
  /** The name as written: "xsl:sort". */
  tag: string;
  /** Those in XSLT's namespace always have the prefix "xsl:". */
  attributes: Record<string, string>;
  children: XsltElement[];
  text: string;
  file: string;
  line: number;
  /** A module outranks those that it imports. */
  precedence: number;
  namespaces: Record<string, string>;
  xpathNamespace: string;
  extensions: string[];
  expandsText: boolean;
  version: string;
}

export interface Stylesheet {
  path: string;
  /** The highest of any module. */
  version: number;
  /** The top-level elements of all modules. */
  declarations: XsltElement[];
  elements: XsltElement[];
  /** Each module's text, by its path. */
  texts: Map<string, string>;
}

export function is(element: XsltElement, ...names: string[]): boolean {
  return element.uri === XSLT && names.includes(element.name);
}

/** Any other attribute may hold expressions between braces. */
export function holdsExpression({ uri }: XsltElement, attribute: string): boolean {
  return (uri === XSLT || uri === EXSLT_FUNCTIONS) && /^(select|test|count|from|value|group-.*)$/.test(attribute);
}

export function isYes(value?: string): boolean {
  return /^\s*(yes|true|1)\s*$/.test(value ?? "");
}

export async function readStylesheet(path: string): Promise<Stylesheet> {
  const stylesheet: Stylesheet = { path, version: 1, declarations: [], elements: [], texts: new Map() };
  let precedence = 0;

  async function load(file: string, trail: string[]): Promise<XsltElement[]> {
    if (trail.includes(file)) throw new SettingsError(`${file}: the stylesheet includes or imports itself`);
    const { elements, text } = await parseModule(file);
    stylesheet.texts.set(file, text);
    const [root] = elements;
    stylesheet.elements.push(...elements);
    stylesheet.version = Math.max(stylesheet.version, Number(root.version) || 1);
    if (!is(root, "stylesheet", "transform")) {
      return [{ ...root, uri: XSLT, name: "template", attributes: { match: "/" }, children: [root], text: "" }];
    }
    const own: XsltElement[] = [];
    for (const element of root.children) {
      if (is(element, "import")) rank(await load(linkOf(element), [...trail, file]));
      else own.push(...is(element, "include") ? await load(linkOf(element), [...trail, file]) : [element]);
    }
    return own;
  }

  function rank(declarations: XsltElement[]): void {
    precedence++;
    for (const element of declarations) stylesheet.declarations.push(Object.assign(element, { precedence }));
  }

  rank(await load(path, []));
  return stylesheet;
}

/** For a mistake of XPath syntax SaxonJS names the wrong line, but quotes the expression, which shows the right one. */
export function correctLine(message: string, { elements }: Stylesheet): string {
  return message.replace(/(?<=on line )\d+(?= in (.+?) \{(.+)\}: )/s, (reported, module, xpath) => {
    const lines = elements
      .filter(({ file, attributes }) => file.endsWith(module) && Object.values(attributes).join().includes(xpath))
      .map(({ line }) => String(line));
    return lines.includes(reported) ? reported : lines[0] ?? reported;
  });
}

export function linkOf({ attributes: { href = "" }, file, line, tag }: XsltElement): string {
  const url = URL.parse(href, pathToFileURL(file));
  if (url?.protocol === "file:" && !url.host) return fileURLToPath(url);
  throw new SettingsError(`${file}, line ${line}: ${tag} may only name a local file, not ${href}`);
}

/** All the elements of one file, the root first. */
async function parseModule(file: string): Promise<{ elements: XsltElement[]; text: string }> {
  const parser = new SaxesParser({ xmlns: true });
  const elements: XsltElement[] = [];
  const open: XsltElement[] = [];
  let line = 0;
  const addText = (text: string) => open.length > 0 && (open.at(-1)!.text += text);
  // By now the parser has read the character after the name, which may be a line end.
  parser.on("opentagstart", () => line = parser.line - Number(parser.column === 0));
  parser.on("opentag", (tag) => {
    const element = elementOf(tag, open.at(-1), file, line);
    open.at(-1)?.children.push(element);
    open.push(element);
    elements.push(element);
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", addText);
  parser.on("cdata", addText);
  try {
    const text = (await Array.fromAsync(textOf({ path: file }))).join("");
    const { doctype } = readProlog(text);
    if (doctype?.hasExternalDtd || doctype?.hasExternalEntities) {
      throw new Error("external DTDs and entities are never read; declare the entities in the DOCTYPE itself");
    }
    if (SCRIPTING.test(text)) throw new Error("a stylesheet may not call JavaScript");
    const plain = withoutDoctype(text);
    parser.write(plain).close();
    return { elements, text: plain };
  } catch (cause) {
    const reason = cause instanceof Deno.errors.NotFound ? "there is no such stylesheet" : reasonOf(cause);
    throw new SettingsError(`${file}: ${reason.replace(/^(\d+):\d+:/, "line $1:")}`);
  }
}

function elementOf(tag: SaxesTagNS, parent: XsltElement | undefined, file: string, line: number): XsltElement {
  const attributes = Object.fromEntries(
    Object.values(tag.attributes)
      .filter(({ name, prefix }) => name !== "xmlns" && prefix !== "xmlns")
      .map(({ uri, local, name, value }) => [uri === XSLT ? `xsl:${local}` : name, value]),
  );
  const own = (name: string) => standard({ uri: tag.uri, attributes }, name);
  const namespaces: Record<string, string> = {
    xml: "http://www.w3.org/XML/1998/namespace",
    ...parent?.namespaces,
    ...tag.ns,
  };
  const extensions = own("extension-element-prefixes")?.match(/\S+/g) ?? [];
  return {
    uri: tag.uri,
    name: tag.local,
    tag: tag.name,
    attributes,
    children: [],
    text: "",
    file,
    line,
    precedence: 0,
    namespaces,
    xpathNamespace: own("xpath-default-namespace") ?? parent?.xpathNamespace ?? "",
    extensions: [
      ...parent?.extensions ?? [],
      ...extensions.map((prefix) => namespaces[prefix.replace("#default", "")]),
    ],
    version: (tag.local !== "output" && own("version") || parent?.version) ?? "1.0",
    expandsText: own("expand-text") ? isYes(own("expand-text")) : parent?.expandsText ?? false,
  };
}

/** An attribute that any element may have: bare on XSLT's own elements, and with its prefix on others. */
function standard({ uri, attributes }: Pick<XsltElement, "uri" | "attributes">, name: string): string | undefined {
  return attributes[uri === XSLT ? name : `xsl:${name}`];
}
