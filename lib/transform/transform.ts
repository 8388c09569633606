/** Runs a stylesheet in batches where that is sure to be right, and on the whole document otherwise. */

import { writeFile } from "node:fs/promises";
import { Obstacle } from "./analysis/obstacle.ts";
import { type Chunks, type Range, sizeOf } from "./files.ts";
import type { Spool } from "./spool.ts";
import { badResult, checkInput, type Method, type Parts, spool, spoolChecked, type Task } from "./task.ts";
import { Malformed, OverLimit } from "./split/scanner.ts";
import type { EngineName, Result } from "./xslt/engine.ts";
import { isYes, type Stylesheet } from "./xslt/stylesheet.ts";

/** Each keeps its engine near 3 GB. */
const MAX_WHOLE_BYTES = { libxslt: 120_000_000, SaxonJS: 80_000_000 };
const SLICE_BYTES = 1 << 20;

export interface TransformTask extends Task {
  engine: EngineName;
  stylesheet: Stylesheet;
}

export async function transform(task: TransformTask): Promise<Parts> {
  try {
    return await inBatches(task);
  } catch (error) {
    if (error instanceof Obstacle) return await whole(task, error.message);
    // A batch knows neither whether the fault is the file's nor on which line it is.
    if (!(error instanceof OverLimit)) await task.workers.run("assertWellFormed", task.input);
    throw error;
  }
}

async function inBatches(task: TransformTask): Promise<Parts> {
  const { feed: { records }, engine, input, workers } = task;
  if (!records) throw new Obstacle('"records" is not set');
  const { planBatches } = await import("./batches/plan.ts");
  const { transformInBatches } = await import("./batches/run.ts");
  const survey = await planBatches(input, records, task.stylesheet, task.signal);
  // libxslt's parser judges every byte in some batch, but SaxonJS's lets much through.
  if (engine === "SaxonJS") await workers.run("assertWellFormed", input);

  const method: Method = { engine, mode: "batches" };
  task.observer.begin(method, task.size);
  const result = transformInBatches(survey, {
    threads: workers.size,
    onResult: (result, position) => report(task, result, position),
    transform(ranges) {
      assertFits(
        task,
        ranges,
        Math.max(wholeLimit(task), MAX_WHOLE_BYTES[engine]),
        `An element at or above ${records} is too large for a batch`,
      );
      return workers.run("transform", input, ranges);
    },
  });
  return { method, spool: await spoolResult(task, result) };
}

async function whole(task: TransformTask, obstacle: string): Promise<Parts> {
  const everything: Range[] = [[0, task.size]];
  assertFits(task, everything, wholeLimit(task), `Batches are ruled out: ${obstacle}`);
  const method: Method = { engine: task.engine, mode: "whole", obstacle };
  task.observer.begin(method, task.size);
  await checkInput(task);
  const result = await task.workers.run("transform", task.input, everything);
  report(task, result, task.size);
  return { method, spool: await spoolResult(task, inSlices(result.bytes)) };
}

function spoolResult(task: TransformTask, result: Chunks): Promise<Spool> {
  const writesRawText = task.stylesheet.elements.some(({ attributes }) =>
    isYes(attributes["disable-output-escaping"]) || attributes["use-character-maps"]
  );
  if (writesRawText) return spoolChecked(task, (path) => writeFile(path, result));
  return spool(task, result).catch((error) => {
    throw error instanceof Malformed ? badResult(error) : error;
  });
}

function wholeLimit({ feed, engine }: TransformTask): number {
  return feed.max_whole_bytes ?? MAX_WHOLE_BYTES[engine];
}

function assertFits({ engine }: TransformTask, ranges: Range[], limit: number, why: string): void {
  if (sizeOf(ranges) <= limit) return;
  throw new Error(
    `${why}. ${engine} would have to hold ${sizeOf(ranges)} bytes of XML at once, and the limit is ${limit}. ` +
      'Set "records" and have the stylesheet treat each record by itself, or raise "max_whole_bytes" if there is ' +
      'memory for it, or set "processor" to an outside command such as Saxon.',
  );
}

function report({ observer }: Task, { messages }: Result, position: number): void {
  if (messages) observer.message(messages);
  observer.advance(position);
}

function* inSlices(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) yield bytes.subarray(start, start + SLICE_BYTES);
}
