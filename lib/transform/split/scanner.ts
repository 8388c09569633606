/** Finds where elements begin and end in a stream of UTF-8. Whether they are well-formed is for a real parser to say. */

import { Buffer } from "node:buffer";
import { Rejection } from "../../errors.ts";
import { MAX_TAG_BYTES } from "../../formats/xml/doctype.ts";
import { MAX_ATTRIBUTES, MAX_DEPTH } from "../../formats/xml/check.ts";
import { withoutPrefix } from "./paths.ts";

const [SPACE, BANG, QUOTE, APOSTROPHE, SLASH, LESS, GREATER, QUESTION, BRACKET] = Buffer.from(` !"'/<>?[`);
const TERMINATORS = [["<!--", "-->"], ["<![CDATA[", "]]>"], ["<?", "?>"]];
const LONGEST_OPENER = "<![CDATA[".length;
/** Besides white space: a byte-order mark, and the end of a DOCTYPE. */
const OUTSIDE_ROOT = Buffer.from("\uFEFF]>");

/** Positions count bytes from the start of the stream, and span one tag. An empty element closes with no bytes. */
export interface Visitor {
  /** Returns whether to report this element's children too. */
  open(start: number, end: number): boolean;
  close(start: number, end: number): void;
}

/** The bytes are not one well-formed document. */
export class Malformed extends Error {}

/** Refused for its shape, so that no parser need labour through it. */
export class OverLimit extends Rejection {}

export class Scanner {
  /** Bytes from this position on stay available to `bytes`. */
  keepFrom = Infinity;

  #window = Buffer.alloc(0);
  #windowStart = 0;
  #filled = 0;
  #next = 0;
  #depth = 0;
  #reportedDepth = 0;
  #sawRoot = false;
  #terminator = "";
  #lastName = { bytes: Buffer.alloc(0), whole: "", local: "" };

  constructor(private readonly visitor: Visitor) {}

  /** How far the stream has been scanned. */
  get position(): number {
    return this.#windowStart + this.#next;
  }

  push(chunk: Uint8Array): void {
    this.#append(chunk);
    this.#scan();
  }

  end(): void {
    if (!this.#sawRoot) throw new Malformed("it has no root element");
    if (this.#depth > 0 || this.#terminator || this.#next < this.#filled) throw new Malformed("it ends too early");
  }

  /** A view that holds until the next `push`. */
  bytes(start: number, end: number): Buffer {
    return this.#window.subarray(start - this.#windowStart, end - this.#windowStart);
  }

  /** The name, as written, in the start tag that is being reported. */
  name(tagStart: number): string {
    return this.#nameAt(tagStart).whole;
  }

  localName(tagStart: number): string {
    return this.#nameAt(tagStart).local;
  }

  #nameAt(tagStart: number): { whole: string; local: string } {
    const window = this.#window;
    const last = this.#lastName.bytes;
    const start = tagStart - this.#windowStart + 1;
    let end = start;
    let same = true;
    for (let byte; (byte = window[end]) > SPACE && byte !== GREATER && byte !== SLASH; end++) {
      same &&= byte === last[end - start];
    }
    // Records come in long runs of one name, and making a string for each would cost more than finding them.
    if (!same || end - start !== last.length) {
      const bytes = Buffer.from(window.subarray(start, end));
      this.#lastName = { bytes, whole: bytes.toString(), local: withoutPrefix(bytes.toString()) };
    }
    return this.#lastName;
  }

  #append(chunk: Uint8Array): void {
    const done = Math.min(this.keepFrom, this.position) - this.#windowStart;
    const kept = this.#window.subarray(done, this.#filled);
    const needed = kept.length + chunk.length + 1;
    const full = needed > this.#window.length;
    if (full) this.#window = Buffer.alloc(2 * needed);
    if (full || done > 0) this.#window.set(kept);
    this.#window.set(chunk, kept.length);
    this.#windowStart += done;
    this.#next -= done;
    this.#filled = needed - 1;
    this.#window[this.#filled] = LESS; // spares the search for a tag its bounds check
  }

  #scan(): void {
    const window = this.#window;
    const filled = this.#filled;
    if (this.#terminator && !this.#skipToTerminator(this.#next)) return;
    for (let start = this.#next;;) {
      if (this.#depth === 0) start = this.#skipOutsideRoot(start);
      while (window[start] !== LESS) start++;
      this.#next = start;
      if (start + 1 >= filled) return;
      const kind = window[start + 1];
      if (kind === BANG || kind === QUESTION) {
        if (!this.#skipMarkup(start)) return;
        start = this.#next;
        continue;
      }
      const end = this.#tagEnd(start);
      if (end < 0) return;
      if (kind === SLASH) this.#close(start, end);
      else {
        this.#open(start, end);
        if (window[end - 2] === SLASH) this.#close(end, end);
      }
      start = end;
    }
  }

  #open(start: number, end: number): void {
    const depth = this.#depth++;
    if (depth > this.#reportedDepth) {
      if (depth >= MAX_DEPTH) throw new OverLimit(`Elements are nested more than ${MAX_DEPTH} deep`);
      return;
    }
    if (depth === 0 && this.#sawRoot) throw new Malformed("it has more than one root element");
    this.#sawRoot = true;
    if (this.visitor.open(this.#windowStart + start, this.#windowStart + end)) this.#reportedDepth++;
  }

  #close(start: number, end: number): void {
    const depth = --this.#depth;
    if (depth > this.#reportedDepth) return;
    if (depth < 0) throw new Malformed("it has an end tag too many");
    this.#reportedDepth = depth;
    this.visitor.close(this.#windowStart + start, this.#windowStart + end);
  }

  /** Where the tag ends, or -1 when that is in a chunk yet to come. */
  #tagEnd(start: number): number {
    const window = this.#window;
    const limit = Math.min(this.#filled, start + MAX_TAG_BYTES);
    for (let at = start + 1, attributes = 0; at < limit; at++) {
      const byte = window[at];
      if (byte > BRACKET) continue;
      // A DOCTYPE is taken to end at "[", so that the declarations inside it are passed one by one.
      if (byte === GREATER || byte === BRACKET) return at + 1;
      if (byte !== QUOTE && byte !== APOSTROPHE) continue;
      if (++attributes > MAX_ATTRIBUTES) throw new OverLimit(`A tag has more than ${MAX_ATTRIBUTES} attributes`);
      while (++at < limit && window[at] !== byte);
    }
    if (limit < this.#filled) throw new OverLimit(`A tag is longer than ${MAX_TAG_BYTES} bytes, or is never closed`);
    return -1;
  }

  /** Passes a comment, CDATA section, processing instruction or declaration. Returns whether it reached the end. */
  #skipMarkup(start: number): boolean {
    const text = this.#window.toString("latin1", start, Math.min(start + LONGEST_OPENER, this.#filled));
    for (const [opener, terminator] of TERMINATORS) {
      if (!text.startsWith(opener)) continue;
      this.#terminator = terminator;
      return this.#skipToTerminator(start + opener.length);
    }
    const end = this.#tagEnd(start);
    if (end < 0 || "<![CDATA[".startsWith(text)) return false;
    this.#next = end;
    return true;
  }

  #skipToTerminator(from: number): boolean {
    const { length } = this.#terminator;
    const found = this.#window.subarray(0, this.#filled).indexOf(this.#terminator, from, "latin1");
    this.#next = found < 0 ? Math.max(from, this.#filled - length) : found + length;
    if (found >= 0) this.#terminator = "";
    return found >= 0;
  }

  #skipOutsideRoot(from: number): number {
    let at = from;
    for (let byte; (byte = this.#window[at]) !== LESS; at++) {
      if (byte > SPACE && !OUTSIDE_ROOT.includes(byte)) throw new Malformed("it has text outside the root element");
    }
    return at;
  }
}
