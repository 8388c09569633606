/**
 * A DOCTYPE is applied here, once: its entities and default attributes are written into the text. No parser, part or
 * receiver ever sees the partner's DTD, so none of them can be made to fetch or expand anything.
 */

import { Rejection } from "../../errors.ts";
import { quote } from "../../text.ts";

export const MAX_TAG_BYTES = 10_000_000;
const MAX_ENTITY_DEPTH = 20;
/** Entities may add this much to a file, and then ten times the text read so far. */
const FREE_EXPANSION = 5_000_000;
const MAX_EXPANSION_RATIO = 10;

const LITERAL = `"[^"]*"|'[^']*'`;
const REMARK = String.raw`<!--[^]*?-->|<\?[^]*?\?>`;
const DOCTYPE_START = new RegExp(String.raw`<!DOCTYPE\s+([^\s\[>]+)((?:[^"'\[>]|${LITERAL})*)([\[>])`, "y");
const DECLARATION = new RegExp(
  String.raw`\s+|${REMARK}|%([^\s;]+);|<!(ENTITY|ATTLIST|ELEMENT|NOTATION)\s+((?:[^"'>]|${LITERAL})*)>`,
  "y",
);
const ENTITY = new RegExp(String.raw`^(%\s+)?(\S+)\s+(?:(${LITERAL})\s*$|SYSTEM|PUBLIC)`);
const ATTRIBUTE = new RegExp(
  String.raw`\s+(\S+)\s+((?:NOTATION\s*)?\([^)]*\)|\w+)\s*(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?(${LITERAL}))`,
  "gy",
);
const REFERENCE = String.raw`&([^\s&;<#]+);`;
const TOKEN = new RegExp(
  String.raw`[^<&]+|${REFERENCE}|<([^\s!?/<>"']+)(?=[\s/>])[^"'>]*(?:(?:${LITERAL})[^"'>]*)*>|` +
    String.raw`</|&#|${REMARK}|<!\[CDATA\[[^]*?\]\]>`,
  "y",
);
const PREDEFINED = new Set(["lt", "gt", "amp", "quot", "apos"]);

export class Doctype {
  /** How much of the text the DOCTYPE takes. */
  readonly length: number;
  /** What to write in its place: as many lines, declaring only the attributes that `id()` looks for. */
  readonly replacement: string;
  readonly hasExternalDtd: boolean;

  /** An external entity has no value. Parameter entities keep their "%". */
  #entities = new Map<string, string | undefined>();
  #defaults = new Map<string, Map<string, string>>();
  #ids = "";
  #allowance = FREE_EXPANSION;
  #unfinished = "";

  /** `text` begins with the DOCTYPE. */
  constructor(text: string) {
    const [start, root, externalId, last] = matchAt(DOCTYPE_START, text, 0) ?? malformed(text);
    this.length = start.length;
    if (last === "[") {
      this.length = this.#declare(text, this.length, 0);
      this.length += (matchAt(/\]\s*>/y, text, this.length) ?? malformed(text.slice(this.length)))[0].length;
    }
    this.hasExternalDtd = externalId.trim() !== "";
    const lineEnds = text.slice(0, this.length).replace(/[^\r\n]+/g, "");
    this.replacement = (this.#ids && `<!DOCTYPE ${root} [${this.#ids}]>`) + lineEnds;
  }

  get hasExternalEntities(): boolean {
    return this.#entities.values().some((value) => value === undefined);
  }

  get hasDefaults(): boolean {
    return this.#defaults.size > 0;
  }

  /** Takes the text after the DOCTYPE, in chunks cut anywhere. */
  apply(chunk: string, isLast: boolean): string {
    if (this.#defaults.size === 0 && this.#entities.keys().every((name) => name.startsWith("%"))) return chunk;
    const { expanded, rest } = this.#expandContent(this.#unfinished + chunk, 0);
    if (rest.length > MAX_TAG_BYTES) {
      throw new Rejection(`The markup at ${quote(rest)} is malformed, or longer than ${MAX_TAG_BYTES} characters`);
    }
    this.#unfinished = rest;
    return isLast ? expanded + rest : expanded;
  }

  /** Reads declarations for as long as there are any, and returns where they end. */
  #declare(text: string, from: number, depth: number): number {
    let at = from;
    for (let match; (match = matchAt(DECLARATION, text, at)); at += match[0].length) {
      const [, reference, keyword, body] = match;
      if (keyword === "ENTITY") this.#declareEntity(body);
      if (keyword === "ATTLIST") this.#declareAttributes(body);
      if (reference && this.#entities.get(`%${reference}`)) {
        this.#declare(this.#valueOf(`%${reference}`, depth), 0, depth + 1);
      }
    }
    return at;
  }

  #declareEntity(body: string): void {
    const [, percent, name, literal] = ENTITY.exec(body) ?? malformed(`<!ENTITY ${body}`);
    const key = percent ? `%${name}` : name;
    if (this.#entities.has(key) || PREDEFINED.has(key)) return;
    const value = literal?.slice(1, -1).replace(/&#(\d+|x[\da-fA-F]+);/g, (reference, digits) => {
      const code = Number(`0${digits}`);
      return code > 0x10ffff || code === 13 ? reference : String.fromCodePoint(code);
    });
    this.#entities.set(key, value);
  }

  #declareAttributes(body: string): void {
    const [element] = body.split(/\s/, 1);
    for (const [, name, type, literal] of body.slice(element.length).matchAll(ATTRIBUTE)) {
      if (type === "ID") this.#ids += `<!ATTLIST ${element} ${name} ID #IMPLIED>`;
      if (literal === undefined) continue;
      const defaults = this.#defaults.get(element) ?? new Map<string, string>();
      if (!defaults.has(name)) this.#defaults.set(element, defaults.set(name, literal));
    }
  }

  #expandContent(text: string, depth: number): { expanded: string; rest: string } {
    let expanded = "";
    let copied = 0;
    let at = 0;
    for (let match; (match = matchAt(TOKEN, text, at)); at += match[0].length) {
      const [token, entity, element] = match;
      if (depth === 0) this.#allowance += token.length * MAX_EXPANSION_RATIO;
      let replacement = token;
      if (element) replacement = this.#expandAttributes(this.#addDefaults(token, element), depth);
      else if (this.#entities.has(entity)) {
        const inner = this.#expandContent(this.#valueOf(entity, depth), depth + 1);
        replacement = inner.expanded + inner.rest;
      }
      if (replacement === token) continue;
      expanded += text.slice(copied, at) + replacement;
      copied = at + token.length;
    }
    return { expanded: expanded + text.slice(copied, at), rest: text.slice(at) };
  }

  #addDefaults(tag: string, element: string): string {
    const defaults = this.#defaults.get(element);
    if (!defaults) return tag;
    const given = tag.replace(new RegExp(LITERAL, "g"), " ").split(/[\s=]+/);
    const added = [...defaults].filter(([name]) => !given.includes(name)).map((pair) => ` ${pair.join("=")}`).join("");
    this.#spend(added.length);
    const end = tag.length - (tag.endsWith("/>") ? 2 : 1);
    return tag.slice(0, end) + added + tag.slice(end);
  }

  #expandAttributes(text: string, depth: number): string {
    if (!text.includes("&")) return text;
    return text.replace(new RegExp(REFERENCE, "g"), (reference, name) => {
      if (!this.#entities.has(name)) return reference;
      const value = this.#valueOf(name, depth).replaceAll('"', "&quot;").replaceAll("'", "&apos;");
      return this.#expandAttributes(value, depth + 1);
    });
  }

  #valueOf(name: string, depth: number): string {
    const value = this.#entities.get(name);
    if (value === undefined) throw new Rejection(`The entity ${quote(name)} is external, and those are never read`);
    if (depth >= MAX_ENTITY_DEPTH) throw new Rejection(`Entities are nested more than ${MAX_ENTITY_DEPTH} deep`);
    this.#spend(value.length);
    return value;
  }

  #spend(characters: number): void {
    this.#allowance -= characters;
    if (this.#allowance < 0) {
      throw new Rejection(`Entities expand to over ${MAX_EXPANSION_RATIO} times the file's size`);
    }
  }
}

/** What stands before the root element or the DOCTYPE, and the DOCTYPE if there is one. */
export function readProlog(text: string): { before: string; doctype?: Doctype } {
  const remark = new RegExp(String.raw`\s+|${REMARK}`, "y");
  let at = 0;
  for (let match; (match = matchAt(remark, text, at));) at += match[0].length;
  const doctype = text.startsWith("<!DOCTYPE", at) ? new Doctype(text.slice(at)) : undefined;
  return { before: text.slice(0, at), doctype };
}

export function withoutDoctype(text: string): string {
  const { before, doctype } = readProlog(text);
  return doctype
    ? before + doctype.replacement + doctype.apply(text.slice(before.length + doctype.length), true)
    : text;
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function malformed(text: string): never {
  throw new Rejection(`The DOCTYPE is malformed, or too long, at ${quote(text)}`);
}
