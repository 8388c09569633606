import { Buffer } from "node:buffer";
import { pMapIterable } from "p-map";
import { SettingsError } from "../../errors.ts";
import { Obstacle } from "../analysis/obstacle.ts";
import { type Range, sizeOf } from "../files.ts";
import type { Result } from "../xslt/engine.ts";
import { Joiner } from "./join.ts";
import { framed } from "./plan.ts";
import type { Survey } from "./survey.ts";

/** A batch's trees take twenty times its size, and are fastest while they fit the processor's cache. */
const MIN_BATCH_BYTES = 128 * 1024;
const MAX_BATCH_BYTES = 8_000_000;
/** The header, trailer and side files are parsed with every batch, so batches grow to be this many times as large. */
const MIN_PAYLOAD_RATIO = 4;
const QUEUED_PER_THREAD = 4;

export interface BatchOptions {
  threads: number;
  transform(ranges: Range[]): Promise<Result>;
  /** Called in the order of the input, with the position reached. */
  onResult(result: Result, position: number): void;
}

/**
 * Yields the bytes that transforming the whole document would give, or throws an `Obstacle` part of the way. A chunk
 * holds only until the next is asked for.
 */
export async function* transformInBatches(survey: Survey, options: BatchOptions): AsyncGenerator<Uint8Array> {
  const transform = (...stretches: Range[]) => options.transform(framed(survey, stretches));
  const empty = await transform().catch((error) => {
    throw error instanceof SettingsError ? error : new Obstacle(`it fails without records (${error.message})`);
  });
  let { sideBytes } = empty;
  const batchBytes = () =>
    Math.min(MAX_BATCH_BYTES, Math.max(MIN_BATCH_BYTES, MIN_PAYLOAD_RATIO * (sizeOf(framed(survey, [])) + sideBytes)));
  const results = pMapIterable(
    stretchesOf(survey.cuts, batchBytes),
    async (stretch) => ({ stretch, result: await transform(stretch) }),
    { concurrency: options.threads * QUEUED_PER_THREAD },
  );

  let joiner: Joiner | undefined;
  for await (const { stretch, result } of results) {
    options.onResult(result, stretch[1]);
    sideBytes = Math.max(sideBytes, result.sideBytes);
    if (Buffer.compare(result.bytes, empty.bytes) !== 0) {
      joiner ??= new Joiner(result.bytes, (await transform(stretch, stretch)).bytes);
      yield joiner.add(result.bytes);
    }
    // Frees the bytes now. The garbage collector would let a hundred megabytes of them gather first.
    result.bytes.buffer.transfer(0);
  }
  yield joiner?.finish() ?? empty.bytes;
}

function* stretchesOf(cuts: number[], batchBytes: () => number): Generator<Range> {
  let [start] = cuts;
  for (const cut of cuts) {
    if (cut - start < batchBytes() && cut !== cuts.at(-1)) continue;
    yield [start, cut];
    start = cut;
  }
}
