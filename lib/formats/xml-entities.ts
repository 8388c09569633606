import { Rejection } from "../errors.ts";

/** Characters that a document's own entities may add to it, in all. */
const MAX_EXPANSION = 10_000_000;
const PREDEFINED = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));
const REFERENCE = /&(?:#(\d+)|#x([\da-f]+)|([^\s&;]+));/gi;

/** Decodes references exactly once, and rejects one that it cannot decode. */
export class Entities {
  private declared = new Map<string, string>();
  private expansion = 0;

  declare(entities: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(entities)) this.declared.set(name, String(value));
  }

  decode(text: string, line: number): string {
    if (!text.includes("&")) return text;
    return text.replace(REFERENCE, (value, decimal, hex, name) => {
      const decoded = name
        ? PREDEFINED.get(name) ?? this.expand(name)
        : character(decimal ? +decimal : parseInt(hex, 16));
      if (decoded !== undefined) return decoded;
      const message = name
        ? "is not an entity that XML or the file defines as plain text; write the character itself"
        : "is not a character that XML allows";
      throw Rejection.of({ line, value, message });
    });
  }

  private expand(name: string): string | undefined {
    const text = this.declared.get(name);
    if ((this.expansion += text?.length ?? 0) > MAX_EXPANSION) {
      throw new Rejection(`The file's entities expand to more than the limit of ${MAX_EXPANSION} characters`);
    }
    return text?.includes("<") ? undefined : text;
  }
}

function character(code: number): string | undefined {
  const isAllowed = [9, 10, 13].includes(code) || (code >= 32 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff));
  return isAllowed ? String.fromCodePoint(code) : undefined;
}
