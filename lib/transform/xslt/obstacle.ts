import { basename } from "node:path";
import type { XsltElement } from "./stylesheet.ts";

/** Something that rules batches out. The message names it: "xsl:sort across records". */
export class Obstacle extends Error {
  #located = false;

  /** Runs `work`, and adds the element's line to an obstacle that has none yet. */
  static within<T>(element: XsltElement, work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof Obstacle && !error.#located) {
        error.message += `, on line ${element.line} of ${basename(element.file)}`;
        error.#located = true;
      }
      throw error;
    }
  }
}
