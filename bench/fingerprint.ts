import { createHash } from "node:crypto";

/** A short hash, for telling apart texts that differ by accident. */
export function fingerprintOf(text: string): string {
  return createHash("sha1").update(text).digest("hex").slice(0, 12);
}
