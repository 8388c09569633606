/**
 * Cuts a document into parts. Each part is one slice of the document's bytes, and the next begins where it ends, so
 * nothing is lost or repeated. Before its slice a part reopens the ancestors, and after it closes them.
 */

import { Buffer } from "node:buffer";
import { Rejection } from "../../errors.ts";
import { PathStep } from "./paths.ts";
import { Scanner, type Visitor } from "./scanner.ts";

const DECLARATION = Buffer.from('<?xml version="1.0" encoding="UTF-8"?>\n');

export interface SplitRules {
  split: string[];
  max_bytes: number;
  max_records?: number;
}

/** An open element that leads to records, or the document itself. */
interface Ancestor {
  step: PathStep;
  parent?: Ancestor;
  start: number;
  /** The end tags of this element and of those around it. */
  closing: Buffer;
  /** The start tags and headers, from the root down. Unknown while this element's header is still being read. */
  opening?: Buffer;
}

/** The part being filled: its slice so far, and the innermost ancestor at either end. */
interface Part {
  start: number;
  end: number;
  first: Ancestor;
  last: Ancestor;
  records: number;
}

export class Splitter implements Visitor {
  records = 0;

  #scanner = new Scanner(this);
  #paths: PathStep;
  #ancestor: Ancestor;
  /** The child being passed over, if any. */
  #child?: "record" | "other";
  #lastTagEnd = 0;
  #part: Part;
  /** Raised only once a record turns up, since a wrong `split` makes the whole document look like one header. */
  #oversize?: Rejection;

  /** `write` gets each part in pieces, which it must not keep. */
  constructor(private readonly rules: SplitRules, private readonly write: (pieces: Uint8Array[]) => void) {
    this.#paths = PathStep.tree(rules.split);
    this.#ancestor = { step: this.#paths, start: 0, opening: DECLARATION, closing: Buffer.from("\n") };
    this.#part = emptyPart(0, this.#ancestor);
  }

  push(chunk: Uint8Array): void {
    // What has outgrown any part will be refused when it ends, and need not be held until then.
    const outgrown = this.#scanner.position - this.#part.end > this.rules.max_bytes;
    this.#scanner.keepFrom = outgrown || this.#oversize ? Infinity : this.#part.start;
    this.#scanner.push(chunk);
  }

  end(): void {
    this.#scanner.end();
    if (this.records > 0) return;
    const found = this.#paths.whyNotEmpty() ?? (this.#oversize && "what there is does not fit in one part");
    if (found) throw new Error(`There is no record at ${this.rules.split.join(" or ")}: ${found}. Check "split".`);
  }

  open(start: number, end: number): boolean {
    const parent = this.#ancestor;
    const step = parent.step.visit(this.#scanner.localName(start));
    if (!parent.parent) this.#part = emptyPart(start, parent);
    if (step && !parent.opening) this.#endHeader(parent);
    if (!step || step.isRecord) {
      this.#child = step ? "record" : "other";
      return false;
    }
    const [name] = this.#scanner.bytes(start + 1, end).toString().split(/[\s/>]/, 1);
    this.#ancestor = { step, parent, start, closing: Buffer.concat([Buffer.from(`</${name}>`), parent.closing]) };
    this.#lastTagEnd = end;
    return true;
  }

  close(start: number, end: number): void {
    const child = this.#child;
    this.#child = undefined;
    if (child === "record") this.records++;
    if (this.#oversize && this.records > 0) throw this.#oversize;
    if (!child) this.#leaveAncestor(start, end);
    else if (this.#ancestor.opening) this.#extendPart(end, child === "record");
    this.#lastTagEnd = end;
    if (!this.#ancestor.parent) this.#finishPart();
  }

  #endHeader(ancestor: Ancestor): void {
    const size = this.#lastTagEnd - this.#part.end;
    if (size > this.rules.max_bytes) this.#refuse(`The header of ${ancestor.step.path}`, size);
    ancestor.opening = this.#oversize
      ? DECLARATION
      : Buffer.concat([ancestor.parent!.opening!, this.#scanner.bytes(ancestor.start, this.#lastTagEnd)]);
  }

  #leaveAncestor(start: number, end: number): void {
    const { start: sliceStart, end: sliceEnd, first, last } = this.#part;
    const left = this.#ancestor;
    this.#ancestor = left.parent!;
    const hasRoom = sliceEnd > sliceStart && this.#size(first, sliceStart, end) <= this.rules.max_bytes;
    if (hasRoom || last !== left || !this.#isBlank(sliceEnd, start)) return this.#extendPart(end, false);
    // White space and an end tag are not worth reopening the element for.
    this.#finishPart();
    this.#part = emptyPart(end, this.#ancestor);
  }

  #extendPart(end: number, isRecord: boolean): void {
    const { max_bytes, max_records } = this.rules;
    const sizeAlone = this.#size(this.#part.last, this.#part.end, end);
    if (sizeAlone > max_bytes) {
      const what = isRecord ? `Record ${this.records}` : `The content after record ${this.records}`;
      this.#refuse(`${what}, with its ancestors and their headers,`, sizeAlone);
    }
    const isFull = isRecord && this.#part.records === max_records;
    if (isFull || this.#size(this.#part.first, this.#part.start, end) > max_bytes) this.#finishPart();
    this.#part.end = end;
    this.#part.last = this.#ancestor;
    if (isRecord) this.#part.records++;
  }

  #finishPart(): void {
    const { start, end, first, last } = this.#part;
    if (end > start && !this.#oversize) this.write([first.opening!, this.#scanner.bytes(start, end), last.closing]);
    this.#part = emptyPart(end, last);
  }

  /** The size of a part that begins inside `first` and ends inside the present ancestor. */
  #size(first: Ancestor, start: number, end: number): number {
    return first.opening!.length + end - start + this.#ancestor.closing.length;
  }

  #isBlank(start: number, end: number): boolean {
    return end - start <= this.rules.max_bytes && /^[ \t\r\n]*$/.test(this.#scanner.bytes(start, end).toString());
  }

  #refuse(what: string, size: number): void {
    this.#oversize ??= new Rejection(
      `${what} takes ${size} bytes, and a part may have ${this.rules.max_bytes} (max_bytes)`,
    );
    if (this.records > 0) throw this.#oversize;
  }
}

function emptyPart(position: number, ancestor: Ancestor): Part {
  return { start: position, end: position, first: ancestor, last: ancestor, records: 0 };
}
