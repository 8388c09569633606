/**
 * Most stretches of a file are a plain run of like-named records. To count those, an engine need not parse them: as many
 * empty elements of that name give the same answer.
 */
import type { Buffer } from "node:buffer";
import type { Total } from "../analysis/analyse.ts";

const LETTER_X = "x".charCodeAt(0);
const NAMES_ONLY = /^\/?((\.|[\w*][\w.-]*(:[\w*][\w.-]*)?)(\/(?!$)|$))+$/;

export class Runs {
  #name?: string;
  #count = 0;
  /** By the cut at which each ends. NaN is for one that is no plain run. */
  readonly #counts = new Map<number, number>();

  add(name: string, startTag: Buffer): void {
    // The search for one byte is far quicker, and mostly settles it.
    const mayChangeNamespace = startTag.includes(LETTER_X) && startTag.includes("xmlns");
    this.#count += name === (this.#name ??= name) && !mayChangeNamespace ? 1 : NaN;
  }

  cut(position: number): void {
    this.#counts.set(position, this.#count);
    this.#count = 0;
  }

  /** What can stand in for the stretches that end at these cuts, if all are plain runs. */
  standIn(cuts: number[]): string | undefined {
    const count = cuts.reduce((sum, cut) => sum + (this.#counts.get(cut) ?? NaN), 0);
    return Number.isNaN(count) ? undefined : `<${this.#name}/>`.repeat(count);
  }
}

/** Whether a total looks at nothing but the names of elements, down to the records at `depth`. */
export function countsByName({ kind, nodes: { context, xpath } }: Total, depth: number): boolean {
  if (kind !== "count" || !NAMES_ONLY.test(xpath)) return false;
  const steps = xpath.split("/").filter((step) => step && step !== ".");
  return (xpath.startsWith("/") ? 0 : context.length) + steps.length <= depth;
}
