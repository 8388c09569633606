/** Finds the input's header, its trailer, and where batches may be cut. */

import { SaxesParser } from "saxes";
import type { Piece, Range } from "../../ranges.ts";
import { Scanner, type Visitor } from "../../split/scanner.ts";
import type { Shape } from "../analysis/analyse.ts";
import { Obstacle } from "../obstacle.ts";
import { Runs } from "./runs.ts";

const BYTES_BETWEEN_CUTS = 32 * 1024;
/** Every batch carries the trailer, so a longer one is spread over the batches as the records are. */
const MAX_TRAILER_BYTES = 1_000_000;

export interface Outline extends Pick<Shape, "ancestors" | "recordNames" | "siblingNames"> {
  header: Range;
  /** Until the end has come, the ancestors' end tags stand in for it. */
  trailer: Piece;
  /** From the header's end to the trailer's start. Each follows a tag, so no text is divided. It may still grow. */
  cuts: number[];
  runs: Runs;
}

export class Surveyor implements Visitor {
  readonly scanner = new Scanner(this);
  /** The depth at which a second ancestor of one name turned up. */
  repeatsAt?: number;
  readonly cuts: number[] = [];

  #startTags: string[] = [];
  #endTags = "";
  #depth = 0;
  /** The name of the element being passed over, if any. */
  #child?: string;
  #lastTagEnd = 0;
  #lastRecordEnd = 0;
  #lastSiblingEnd = 0;
  /** Cuts that may yet turn out to lie in the trailer. */
  #laterCuts: number[] = [];
  /** Where each name among the records' siblings first ended after the first record, and where it last ended. */
  #siblings = new Map<string, { first: number; last: number }>();
  #namesBefore = new Set<string>();
  #runs = new Runs();

  constructor(private readonly records: string[]) {}

  open(start: number, end: number): boolean {
    const name = this.scanner.localName(start);
    const isOnPath = name === this.records[this.#depth];
    if (isOnPath && !this.#isInParent) {
      if (this.#startTags[this.#depth]) this.repeatsAt ??= this.#depth;
      this.#startTags[this.#depth++] = this.scanner.bytes(start, end).toString();
      this.#endTags = `</${this.scanner.name(start)}>${this.#endTags}`;
      this.#lastTagEnd = end;
      return true;
    }
    if (isOnPath && this.cuts.length === 0) this.cuts.push(this.#lastTagEnd);
    if (this.cuts.length > 0) this.#runs.add(this.scanner.name(start), this.scanner.bytes(start, end));
    this.#child = name;
    return false;
  }

  close(_: number, end: number): void {
    const name = this.#child;
    this.#child = undefined;
    this.#lastTagEnd = end;
    if (name === undefined) this.#depth--;
    else if (this.#isInParent && this.cuts.length === 0) this.#namesBefore.add(name);
    else if (this.#isInParent) this.#passSibling(name, end);
  }

  soFar(): Outline {
    return this.#outline(Infinity, this.#endTags, this.cuts);
  }

  finish(): Outline {
    this.scanner.end();
    if (this.cuts.length === 0) throw new Obstacle(`there is no record at /${this.records.join("/")}`);
    if (this.records.length === 1) throw new Obstacle("the record is the root element");
    const isTrailerLong = this.#lastSiblingEnd - this.#lastRecordEnd > MAX_TRAILER_BYTES;
    const end = isTrailerLong ? this.#lastSiblingEnd : this.#lastRecordEnd;
    const cuts = [...this.cuts, ...this.#laterCuts].filter((cut) => cut < end);
    return this.#outline(end, [end, this.scanner.position], [...cuts, end]);
  }

  #passSibling(name: string, end: number): void {
    if (end - (this.#laterCuts.at(-1) ?? this.cuts.at(-1)!) >= BYTES_BETWEEN_CUTS) {
      this.#laterCuts.push(end);
      this.#runs.cut(end);
    }
    this.#lastSiblingEnd = end;
    if (name === this.records.at(-1)) {
      this.#lastRecordEnd = end;
      if (this.#laterCuts.length > 0) this.cuts.push(...this.#laterCuts.splice(0));
    } else this.#siblings.set(name, { first: this.#siblings.get(name)?.first ?? end, last: end });
  }

  /** `end` is where the trailer begins. */
  #outline(end: number, trailer: Piece, cuts: number[]): Outline {
    const uris = namespacesOf(this.#startTags);
    const siblings = [...this.#siblings];
    return {
      ancestors: this.records.slice(0, -1).map((name, depth) => ({ name, uri: uris[depth] })),
      recordNames: new Set([
        this.records.at(-1)!,
        ...siblings.filter(([, { first }]) => first <= end).map(([name]) => name),
      ]),
      siblingNames: new Set([
        ...this.#namesBefore,
        ...siblings.filter(([, { last }]) => last > end).map(([name]) => name),
      ]),
      header: [0, cuts[0]],
      trailer,
      cuts,
      runs: this.#runs,
    };
  }

  get #isInParent(): boolean {
    return this.#depth === this.records.length - 1;
  }
}

function namespacesOf(startTags: string[]): string[] {
  const uris: string[] = [];
  const parser = new SaxesParser({ xmlns: true });
  parser.on("opentag", ({ uri }) => uris.push(uri));
  parser.write(startTags.join(""));
  return uris;
}
