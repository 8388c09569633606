/**
 * Joins the batches' results into the whole document's. Each must be one and the same frame, made from the header
 * and trailer, with its records' output inserted at one and the same spot. That is checked, not assumed.
 */

import { Buffer } from "node:buffer";
import { Obstacle } from "../obstacle.ts";

export class Joiner {
  #frame: Uint8Array;
  /**
   * The spot lies between these two. Where the frame and the records begin alike it cannot be told exactly, but then
   * every candidate joins to the same bytes.
   */
  #earliest = 0;
  #latest: number;

  /**
   * Takes the results of one batch and of that batch with its records twice over: what the second adds is their
   * output. The result for no records would not do as the frame, since an empty element is written differently.
   * Records that are numbered must get the same numbers both times.
   */
  constructor(once: Uint8Array, twice: Uint8Array) {
    const added = twice.length - once.length;
    const start = once.length - commonSuffix(once, twice);
    if (added <= 0 || start + added > commonPrefix(once, twice)) throw differs();
    this.#frame = Buffer.concat([once.subarray(0, start), once.subarray(start + added)]);
    this.#latest = this.#frame.length;
  }

  /** What this batch adds to the whole. */
  add(result: Uint8Array): Uint8Array {
    const written = this.#earliest;
    const frame = this.#frame;
    this.#earliest = Math.max(written, frame.length - commonSuffix(frame, result));
    this.#latest = Math.min(this.#latest, commonPrefix(frame, result));
    if (this.#earliest > this.#latest || result.length < frame.length) throw differs();
    return result.subarray(written, result.length - (frame.length - this.#earliest));
  }

  finish(): Uint8Array {
    return this.#frame.subarray(this.#earliest);
  }

  /** For batches that lacked the trailer. Takes the results of one of them without it, and with it. */
  finishWith(early: Uint8Array, final: Uint8Array): Uint8Array {
    const written = early.length - this.finish().length;
    if (commonPrefix(early, final) < written) throw differs();
    return final.subarray(written);
  }
}

function differs(): Obstacle {
  return new Obstacle("the output around the records is not the same in every batch");
}

function commonPrefix(a: Uint8Array, b: Uint8Array): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function commonSuffix(a: Uint8Array, b: Uint8Array): number {
  let length = 0;
  while (length < a.length && a[a.length - 1 - length] === b[b.length - 1 - length]) length++;
  return length;
}
