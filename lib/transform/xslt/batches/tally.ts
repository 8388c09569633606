/** Adds up the totals over the records, and makes the parameters that tell each batch of them. */

import { Buffer } from "node:buffer";
import { cString, native } from "../../native.ts";
import type { Total } from "../analysis/analyse.ts";
import { paramName } from "../edits.ts";
import type { EngineName, Result } from "../engine.ts";
import { Obstacle } from "../obstacle.ts";

const NEVER = 10 ** 15;
const MAX_DIVISOR = 2 ** 49;
/** What every Saxon reads as the same number. */
const DECIMAL = /^-?(\d+\.?\d*|\.\d+)$/;

/** What one batch holds of each total, and how much came before it. */
export interface Share {
  counts: number[];
  offsets: number[];
}

export class Tally {
  #sums: number[];
  #inFrame: number[];

  /** `frame` is the tallying stylesheet's result for the header and trailer that come with each batch. */
  constructor(private readonly totals: Total[], private readonly engine: EngineName, frame: Result) {
    this.#sums = totals.map(() => 0);
    this.#inFrame = this.#countsIn(frame);
  }

  /** In the order of the input, since the last digits of a sum depend on it. */
  add(batch: Result): Share {
    const offsets = [...this.#sums];
    const counts = linesOf(batch, this.totals.length).map((line, index) => {
      const isCount = this.totals[index].kind === "count";
      const values = isCount ? [Number(line) - this.#inFrame[index]] : this.#numbersIn(line);
      for (const value of values) this.#sums[index] += value;
      return isCount ? values[0] : 0;
    });
    return { counts, offsets };
  }

  /** `frame` is the result for the file's true header and trailer. */
  finish(frame: Result): Record<string, string> {
    const inFrame = this.#countsIn(frame);
    return Object.fromEntries(this.#sums.flatMap((sum, index) => {
      const [value, divisor, divisor2] = asFraction(sum + inFrame[index]).map(String);
      return [[paramName("value", index), value], [paramName("divisor", index), divisor], [
        paramName("divisor2", index),
        divisor2,
      ]];
    }));
  }

  #countsIn(frame: Result): number[] {
    return linesOf(frame, this.totals.length).map((line, index) => {
      if (line && this.totals[index].kind === "sum") throw new Obstacle("sum() of records and of what is around them");
      return Number(line);
    });
  }

  /** libxml2 rounds in a way of its own, so it must do the reading. */
  #numbersIn(line: string): number[] {
    return line.split(" ").slice(0, -1).map((text) => {
      if (this.engine === "libxslt") return native!.xmlXPathCastStringToNumber(cString(text));
      if (DECIMAL.test(text)) return Number(text);
      throw new Obstacle("sum() across records, of what is not a plain number");
    });
  }
}

/** With `wraps`, a batch that holds its records twice numbers both copies alike. */
export function positionParams({ counts, offsets }: Share, wraps = false): Record<string, string> {
  return Object.fromEntries(counts.flatMap((count, index) => [
    [paramName("offset", index), String(offsets[index])],
    [paramName("period", index), String(wraps && count || NEVER)],
  ]));
}

function linesOf({ bytes }: Result, count: number): string[] {
  const lines = /urn:filehub">([^<]*)/.exec(Buffer.from(bytes.buffer).toString())?.[1].split("\n");
  if (lines?.length !== count + 1) throw new Obstacle("output settings that hide the totals over the records");
  return lines.slice(0, count);
}

/** A whole number and two powers of two, which give the double exactly. */
function asFraction(number: number): number[] {
  if (Number.isNaN(number)) return [number, 1, 1];
  let scale = 1;
  while (!Number.isInteger(number * scale) && scale < MAX_DIVISOR ** 2) scale *= 2;
  if (!Number.isSafeInteger(number * scale)) throw new Obstacle(`sum() across records that comes to ${number}`);
  return [number * scale, Math.min(scale, MAX_DIVISOR), Math.max(1, scale / MAX_DIVISOR)];
}
