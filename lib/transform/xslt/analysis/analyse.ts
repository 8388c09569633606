/** Decides whether a stylesheet treats each record by itself. Only what is known to be safe is allowed. */

import type { Stylesheet } from "../stylesheet.ts";
import { Input, type Shape } from "./places.ts";
import { Program } from "./program.ts";
import { type Edit, type Total, Totals } from "./totals.ts";

export type { Edit, Shape, Total };

export interface Analysis {
  /** What must be worked out over all the records before the first batch, and where the stylesheet uses it. */
  totals: Total[];
  edits: Edit[];
  /** Whether a record's output may depend on what follows the last record. */
  readsTrailer: boolean;
  /** Whether records may write text straight into the element that they share. */
  sharesText: boolean;
}

/** Throws an `Obstacle` that names what rules batches out, with its line. */
export function analyse(stylesheet: Stylesheet, shape: Shape): Analysis {
  const input = new Input(shape);
  const totals = new Totals(stylesheet, new Program(stylesheet, input).start);
  new Program(stylesheet, input, totals).run();
  return { totals: totals.all, edits: totals.edits, readsTrailer: input.isTrailerRead, sharesText: input.isTextShared };
}
