/** Whether batches are sure to give the whole document's result, and what they need for that. */

import { setImmediate } from "node:timers/promises";
import type { Content } from "../../../formats/content.ts";
import { type Piece, RangeReader, sizeOf } from "../../ranges.ts";
import { analyse, type Analysis, type Shape } from "../analysis/analyse.ts";
import { Obstacle } from "../obstacle.ts";
import type { EngineName } from "../engine.ts";
import { is, isYes, type Stylesheet } from "../stylesheet.ts";
import type { Outline } from "./surveyor.ts";

const MAX_FRAME_BYTES = 4_000_000;
/** It also finds tags inside comments and CDATA, which only makes the analysis more careful. */
const START_TAG = /<(?:[^\s<>/:!?]+:)?([^\s<>/:!?]+)/g;

export interface Plan extends Outline, Analysis {}

export class Planner {
  /** A feed's files mostly have one shape. */
  #last?: { key: string; analysis: Analysis };

  constructor(private readonly stylesheet: Stylesheet, private readonly engine: EngineName) {}

  /** Throws an `Obstacle` if batches are ruled out. */
  async plan(input: Content, outline: Outline, signal: AbortSignal): Promise<Plan> {
    const { header, trailer, cuts, ancestors, recordNames, siblingNames } = outline;
    if (sizeOf([header, trailer]) > MAX_FRAME_BYTES) {
      throw new Obstacle(`over ${MAX_FRAME_BYTES} bytes lie outside the records`);
    }
    const trailerNames = namesIn(input, trailer);
    const headerNames = namesIn(input, header).union(trailerNames);
    const shape = { ancestors, recordNames, siblingNames, headerNames, trailerNames };
    try {
      return { ...outline, ...this.#analyse(shape) };
    } catch (error) {
      if (!(error instanceof Obstacle) || typeof trailer === "string") throw error;
    }

    // A look-up such as //batch is harmless if no record holds that name. The first few can show that one does;
    // to show that none does takes them all.
    const innerNames = namesIn(input, [cuts[0], cuts[1]]);
    this.#analyse({ ...shape, innerNames });
    for (let index = 2; index < cuts.length; index++) {
      await setImmediate(undefined, { signal });
      for (const name of namesIn(input, [cuts[index - 1], cuts[index]])) innerNames.add(name);
    }
    return { ...outline, ...this.#analyse({ ...shape, innerNames }) };
  }

  #analyse(shape: Shape): Analysis {
    const key = JSON.stringify(shape, (_, value) => value instanceof Set ? [...value] : value);
    if (this.#last?.key !== key) this.#last = { key, analysis: analyse(this.stylesheet, shape) };
    // Saxon's indenting of text depends on the text before it, which a batch has not seen.
    const indents = this.stylesheet.declarations.some((each) => is(each, "output") && isYes(each.attributes.indent));
    if (this.#last.analysis.sharesText && indents && this.engine !== "libxslt") {
      throw new Obstacle('indent="yes" with text between the records');
    }
    return this.#last.analysis;
  }
}

/** Whether the batches that ran before the file's end was known were right. */
export function confirms(final: Plan, early: Plan): boolean {
  const essence = ({ header, ancestors, totals, edits }: Plan) =>
    JSON.stringify([header, ancestors, totals, edits], (key, value) => key === "element" ? value.line : value);
  return !final.readsTrailer && essence(final) === essence(early);
}

/** Some stretches of records, between the file's header and trailer. */
export function framed({ header, trailer }: Outline, ...stretches: Piece[]): Piece[] {
  return [header, ...stretches, trailer];
}

function namesIn(input: Content, piece: Piece): Set<string> {
  return new Set(new RangeReader().read(input, [piece]).toString().matchAll(START_TAG).map(([, name]) => name));
}
