/** One quick pass over the input, to find its header, its trailer, and where batches may be cut. */

import { SaxesParser } from "saxes";
import { Obstacle } from "../analysis/obstacle.ts";
import type { Shape } from "../analysis/places.ts";
import { readInChunks } from "../files.ts";
import { Scanner, type Visitor } from "../split/scanner.ts";

const BYTES_BETWEEN_CUTS = 32 * 1024;
/** Every batch carries the trailer, so a longer one is spread over the batches as the records are. */
const MAX_TRAILER_BYTES = 1_000_000;

export interface Survey extends Pick<Shape, "ancestors" | "recordNames"> {
  /** The header ends at the first, and the trailer begins at the last. Each follows a tag, so no text is divided. */
  cuts: number[];
  size: number;
}

/** When the records have several parents, the element that repeats is taken as the record. */
export async function survey(path: string, records: string[], signal: AbortSignal): Promise<Survey> {
  const surveyor = new Surveyor(records);
  for await (const chunk of readInChunks(path, signal)) {
    surveyor.scanner.push(chunk);
    if (surveyor.repeatsAt) return survey(path, records.slice(0, surveyor.repeatsAt + 1), signal);
  }
  return surveyor.finish();
}

class Surveyor implements Visitor {
  readonly scanner = new Scanner(this);
  /** The depth at which a second ancestor of one name turned up. */
  repeatsAt?: number;

  #startTags: string[] = [];
  #depth = 0;
  /** The name of the element being passed over, if any. */
  #child?: string;
  #lastTagEnd = 0;
  #cuts: number[] = [];
  #lastRecordEnd = 0;
  #lastSiblingEnd = 0;
  /** Where each name first ended among the first record's later siblings. */
  #siblings = new Map<string, number>();

  constructor(private readonly records: string[]) {}

  open(start: number, end: number): boolean {
    const name = this.scanner.localName(start);
    const isOnPath = name === this.records[this.#depth];
    if (isOnPath && !this.#isInParent) {
      if (this.#startTags[this.#depth]) this.repeatsAt ??= this.#depth;
      this.#startTags[this.#depth++] = this.scanner.bytes(start, end).toString();
      this.#lastTagEnd = end;
      return true;
    }
    if (isOnPath && this.#cuts.length === 0) this.#cuts.push(this.#lastTagEnd);
    this.#child = name;
    return false;
  }

  close(_: number, end: number): void {
    const name = this.#child;
    this.#child = undefined;
    this.#lastTagEnd = end;
    if (name === undefined) this.#depth--;
    else if (this.#isInParent && this.#cuts.length > 0) {
      if (name === this.records.at(-1)) this.#lastRecordEnd = end;
      else if (!this.#siblings.has(name)) this.#siblings.set(name, end);
      if (end - this.#cuts.at(-1)! >= BYTES_BETWEEN_CUTS) this.#cuts.push(end);
      this.#lastSiblingEnd = end;
    }
  }

  finish(): Survey {
    this.scanner.end();
    if (this.#cuts.length === 0) throw new Obstacle(`there is no record at /${this.records.join("/")}`);
    if (this.records.length === 1) throw new Obstacle("the record is the root element");
    const isTrailerLong = this.#lastSiblingEnd - this.#lastRecordEnd > MAX_TRAILER_BYTES;
    const end = isTrailerLong ? this.#lastSiblingEnd : this.#lastRecordEnd;
    const others = [...this.#siblings].filter(([, position]) => position <= end).map(([name]) => name);
    const uris = namespacesOf(this.#startTags);
    return {
      ancestors: this.records.slice(0, -1).map((name, depth) => ({ name, uri: uris[depth] })),
      recordNames: new Set([this.records.at(-1)!, ...others]),
      cuts: [...this.#cuts.filter((cut) => cut < end), end],
      size: this.scanner.position,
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
