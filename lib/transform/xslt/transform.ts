/** Runs a stylesheet in batches where that is sure to be right, and on the whole document otherwise. */

import { dirname } from "node:path";
import { SettingsError } from "../../errors.ts";
import { chunksOf, wholeSizeOf } from "../../formats/content.ts";
import { native } from "../native.ts";
import type { Method, Parts } from "../parts.ts";
import { excerptOf, type Piece, sizeOf } from "../ranges.ts";
import { stepsOf } from "../split/paths.ts";
import { check, type Route, splitResult, splitUncheckedResult, type Task } from "../task.ts";
import { type Chunks, WorkFile } from "../work-file.ts";
import { type Plan, Planner } from "./batches/plan.ts";
import { BatchRun } from "./batches/run.ts";
import { Survey } from "./batches/survey.ts";
import type { Engine, Program, Result } from "./engine.ts";
import { Obstacle } from "./obstacle.ts";
import { SaxonHe } from "./saxon-he.ts";
import { correctLine, isYes, readStylesheet, type Stylesheet } from "./stylesheet.ts";

/** Each keeps its engine near 3 GB. */
const MAX_WHOLE_BYTES = { "libxslt": 120_000_000, "SaxonJS": 80_000_000, "Saxon-HE": 300_000_000 };

interface Transform extends Task {
  engine: Engine;
  program: Program;
  stylesheet: Stylesheet;
  planner: Planner;
}

export async function openTransformer(path: string, engine: Engine): Promise<Route> {
  const stylesheet = await readStylesheet(path);
  const name = engine instanceof SaxonHe ? "Saxon-HE" : native && stylesheet.version < 2 ? "libxslt" : "SaxonJS";
  const program: Program = { engine: name, path, original: path, folders: [...stylesheet.texts.keys()].map(dirname) };
  await engine.compile(program).catch((error) => {
    throw error instanceof SettingsError ? new SettingsError(correctLine(error.message, stylesheet)) : error;
  });
  const planner = new Planner(stylesheet, name);
  return { engine: name, run: (task) => transform({ ...task, engine, program, stylesheet, planner }) };
}

async function transform(task: Transform): Promise<Parts> {
  try {
    return await inBatches(task);
  } catch (error) {
    if (error instanceof Obstacle) return await whole(task, error.message);
    throw error;
  }
}

async function inBatches(task: Transform): Promise<Parts> {
  const { feed: { records }, input, program, planner, signal } = task;
  if (!records) throw new Obstacle('"records" is not set');
  // The other engines' parsers judge every byte in some batch, but SaxonJS's lets much through.
  if (program.engine === "SaxonJS") await check(task, input);
  const survey = new Survey(input, stepsOf(records), signal);
  const final = survey.whole.then((outline) => planner.plan(input, outline, signal));
  final.catch(() => {});

  const method: Method = { engine: program.engine, mode: "batches" };
  const limit = Math.max(wholeLimit(task), MAX_WHOLE_BYTES[program.engine]);
  const run = (plan: Plan) => {
    task.observer.begin(method);
    const batches = new BatchRun(plan, {
      ...task,
      survey,
      final,
      onResult: (result, position) => report(task, result, position, survey.position),
      async transform(program, pieces, params) {
        assertFits(task, pieces, limit, `An element at or above ${records} is too large for a batch`);
        return await task.engine.transform(program, { ...task.feed.params, ...params }, excerptOf(input, pieces));
      },
    });
    return split(task, method, batches.result());
  };
  try {
    const early = await survey.early();
    if (early) return await run(await planner.plan(input, early, signal));
  } catch {
    // It may have been for want of the file's end. If not, it will happen again.
    signal.throwIfAborted();
  }
  return run(await final);
}

async function whole(task: Transform, obstacle: string): Promise<Parts> {
  const { engine, program, feed, input } = task;
  await check(task, input);
  const size = await wholeSizeOf(input);
  assertFits(task, [[0, size]], wholeLimit(task), `Batches are ruled out: ${obstacle}`);
  const method: Method = { engine: program.engine, mode: "whole", obstacle };
  task.observer.begin(method);
  const result = await engine.transform(program, feed.params, excerptOf(input, [[0, size]]));
  report(task, result, size, size);
  return split(task, method, chunksOf({ bytes: result.bytes }));
}

async function split(task: Transform, method: Method, result: Chunks): Promise<Parts> {
  const writesRawText = task.stylesheet.elements.some(({ attributes }) =>
    isYes(attributes["disable-output-escaping"]) || attributes["use-character-maps"]
  );
  if (!writesRawText) return splitResult(task, method, result);
  return splitUncheckedResult(task, method, await WorkFile.of(result, await task.newPath()));
}

function wholeLimit({ feed, program }: Transform): number {
  return feed.max_whole_bytes ?? MAX_WHOLE_BYTES[program.engine];
}

function assertFits({ program }: Transform, pieces: Piece[], limit: number, why: string): void {
  if (sizeOf(pieces) <= limit) return;
  throw new Error(
    `${why}. ${program.engine} would have to hold ${sizeOf(pieces)} bytes of XML at once, and the limit is ${limit}. ` +
      'Set "records" and have the stylesheet treat each record by itself, or raise "max_whole_bytes" if there is ' +
      'memory for it, or set "processor" to an outside command.',
  );
}

function report({ observer }: Task, { messages }: Result, position: number, size: number): void {
  if (messages) observer.message(messages);
  observer.advance(position, size);
}
