/** Changes one module of a stylesheet, so that it takes its totals over the records from parameters. */

import { pathToFileURL } from "node:url";
import { SaxesParser } from "saxes";
import { countLineEnds } from "../../formats/text.ts";
import type { Edit } from "./analysis/analyse.ts";
import { holdsExpression, is, linkOf, type Stylesheet, VALUE_TEMPLATE, type XsltElement } from "./stylesheet.ts";

/**
 * `value` is the total. A sum is that over both divisors, since no decimal is read as the same double by every engine.
 * `offset` is how much earlier batches added. After `period` records the numbering starts again; see `Joiner`.
 */
export const TOTAL_PARAMS = ["value", "divisor", "divisor2", "offset", "period"] as const;

export function paramName(role: typeof TOTAL_PARAMS[number], total: number): string {
  return `filehub.${role}.${total}`;
}

interface Changes {
  edits: Edit[];
  isSaxon: boolean;
  copyOf(file: string): string;
}

/** The copy has every line in its place, so that the engine's messages still lead to the right one. */
export function editedModule(stylesheet: Stylesheet, file: string, { edits, isSaxon, copyOf }: Changes): string {
  const elements = stylesheet.elements.filter((element) => element.file === file).values();
  const parser = new SaxesParser();
  const open: XsltElement[] = [];
  let result = "";
  let line = 1;
  const write = (text: string) => {
    result += text;
    line += countLineEnds(text);
  };
  const changed = (xpath: string) =>
    edits.filter((edit) => edit.element === open.at(-1) && edit.xpath === xpath && xpath)
      .sort((a, b) => b.start - a.start)
      .reduce(
        (text, edit) => text.slice(0, Math.max(0, edit.start)) + expressionOf(edit, isSaxon) + text.slice(edit.end),
        xpath,
      );
  const inBraces = (value: string) =>
    value.replace(VALUE_TEMPLATE, (all, xpath) => xpath ? `{${changed(xpath)}}` : all);
  const writeText = (text: string) =>
    write(
      escaped(open.at(-1)?.expandsText ? inBraces(text) : text).replace(/&#(9|10);/g, (_, code) =>
        String.fromCharCode(code)),
    );

  parser.on("opentag", ({ name, attributes }) => {
    const element = elements.next().value!;
    open.push(element);
    for (const [key, value] of Object.entries(attributes)) {
      attributes[key] = holdsExpression(element, key) ? changed(value) : inBraces(value);
    }
    if (open.length === 1) attributes["xml:base"] = pathToFileURL(file).href;
    if (is(element, "import", "include")) attributes.href = pathToFileURL(copyOf(linkOf(element))).href;
    const numbering = edits.findIndex((edit) => edit.element === element && edit.use === "number");
    const startTag = numbering < 0
      ? `<${name}${attributesOf(attributes)}`
      : numberTag(name, attributes, edits[numbering].total, numbering);
    write(`${startTag}${"\n".repeat(Math.max(0, parser.line - line))}>`);
  });
  parser.on("closetag", ({ name }) => {
    open.pop();
    write(`</${name}>`);
  });
  parser.on("text", writeText);
  parser.on("cdata", (text) => write(`<![CDATA[${open.at(-1)!.expandsText ? inBraces(text) : text}]]>`));
  parser.on("comment", (text) => write(`<!--${text}-->`));
  parser.write(stylesheet.texts.get(file)!).close();
  return result;
}

function expressionOf({ use, total }: Edit, isSaxon: boolean): string {
  const [value, divisor, divisor2] = TOTAL_PARAMS.map((role) => `number($${paramName(role, total)})`);
  if (use === "sum") return `(${value} div ${divisor} div ${divisor2})`;
  if (use === "exists" || use === "empty") return `(${value} ${use === "exists" ? ">" : "="} 0)`;
  // As a double, a million would be written 1.0E6.
  const integer = isSaxon ? "Q{http://www.w3.org/2001/XMLSchema}integer" : "";
  return `${integer}(${use === "position" ? numberedOn("position()", total) : value})`;
}

function numberedOn(inBatch: string, total: number): string {
  return `(${inBatch} - 1) mod number($${paramName("period", total)}) + 1 + number($${paramName("offset", total)})`;
}

/** The engine still counts within the batch, into a variable, and then formats the number that follows from that. */
function numberTag(
  tag: string,
  { count, level: _, ...others }: Record<string, string>,
  total: number,
  id: number,
): string {
  const namespaces = Object.fromEntries(Object.entries(others).filter(([key]) => /^(xmlns|xpath-)/.test(key)));
  const [variable, name] = [tag.replace(/number$/, "variable"), `filehub.number.${id}`];
  return `<${variable}${attributesOf({ ...namespaces, name })}><${tag}${
    attributesOf(count ? { count } : {})
  }/></${variable}>` +
    `<${tag}${attributesOf({ ...others, value: numberedOn(`number($${name})`, total) })}`;
}

export function attributesOf(attributes: Record<string, string>): string {
  return Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
}

export function escaped(text: string): string {
  return text.replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}
