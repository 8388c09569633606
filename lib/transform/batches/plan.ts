import { setImmediate } from "node:timers/promises";
import { Obstacle } from "../analysis/obstacle.ts";
import { obstacleIn } from "../analysis/program.ts";
import { type Range, RangeReader, sizeOf } from "../files.ts";
import { stepsOf } from "../split/paths.ts";
import type { Stylesheet } from "../xslt/stylesheet.ts";
import { type Survey, survey } from "./survey.ts";

const MAX_FRAME_BYTES = 4_000_000;
/** It also finds tags inside comments and CDATA, which only makes the analysis more careful. */
const START_TAG = /<(?:[^\s<>/:!?]+:)?([^\s<>/:!?]+)/g;

/** Surveys the input, and throws an `Obstacle` unless batches are sure to give the whole document's result. */
export async function planBatches(
  path: string,
  records: string,
  stylesheet: Stylesheet,
  signal: AbortSignal,
): Promise<Survey> {
  const found = await survey(path, stepsOf(records), signal);
  const frame = framed(found, []);
  if (sizeOf(frame) > MAX_FRAME_BYTES) throw new Obstacle(`over ${MAX_FRAME_BYTES} bytes lie outside the records`);

  const shape = { ...found, headerNames: await namesIn(path, frame, signal) };
  if (!obstacleIn(stylesheet, shape)) return found;

  // A look-up such as //batch is harmless if no record holds that name. The first few can show that one does;
  // to show that none does takes them all.
  const stretches = found.cuts.slice(1).map((end, index): Range => [found.cuts[index], end]);
  for (const ranges of [stretches.slice(0, 1), stretches]) {
    const obstacle = obstacleIn(stylesheet, { ...shape, innerNames: await namesIn(path, ranges, signal) });
    if (obstacle) throw new Obstacle(obstacle);
  }
  return found;
}

/** Some stretches of records, between the file's header and trailer. */
export function framed({ cuts, size }: Survey, stretches: Range[]): Range[] {
  return [[0, cuts[0]], ...stretches, [cuts.at(-1)!, size]];
}

async function namesIn(path: string, ranges: Range[], signal: AbortSignal): Promise<Set<string>> {
  const reader = new RangeReader();
  const names = new Set<string>();
  for (const range of ranges) {
    await setImmediate(undefined, { signal });
    for (const [, name] of reader.read(path, [range]).toString().matchAll(START_TAG)) names.add(name);
  }
  return names;
}
