import { Rejection } from "../errors.ts";

const PREDEFINED = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));
const REFERENCE = /&(?:#(\d+)|#x([\da-f]+)|([^\s&;]+));/gi;

/** Decodes references exactly once, and rejects one that it cannot decode. */
export function decodeReferences(text: string, line: number): string {
  if (!text.includes("&")) return text;
  return text.replace(REFERENCE, (value, decimal, hex, name) => {
    const decoded = name ? PREDEFINED.get(name) : character(decimal ? +decimal : parseInt(hex, 16));
    if (decoded !== undefined) return decoded;
    const message = name
      ? "is not an entity that XML or the file defines; write the character itself"
      : "is not a character that XML allows";
    throw Rejection.of({ line, value, message });
  });
}

function character(code: number): string | undefined {
  const isAllowed = [9, 10, 13].includes(code) || (code >= 32 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff));
  return isAllowed ? String.fromCodePoint(code) : undefined;
}
