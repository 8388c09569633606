/** One thread of `Workers`. Parsing and transforming block, so they happen here. */

import { parentPort } from "node:worker_threads";
import { Rejection, SettingsError } from "../errors.ts";
import { type Range, RangeReader } from "./files.ts";
import { assertWellFormed } from "./xml/well-formed.ts";
import type { Engine, EngineSetup, Result } from "./xslt/engine.ts";

const reader = new RangeReader();
let engine: Engine;

const tasks = {
  assertWellFormed,

  async compile(setup: EngineSetup): Promise<void> {
    const { compile } = await (setup.name === "libxslt" ? import("./xslt/libxslt.ts") : import("./xslt/saxon.ts"));
    engine = compile(setup);
  },

  /** The input is the ranges, end to end. */
  transform(path: string, ranges: Range[]): Result {
    return engine(reader.read(path, ranges));
  },
};

export type Tasks = typeof tasks;

export interface Request {
  task: keyof Tasks;
  args: unknown[];
}

/** Replies come in the order of the requests. */
export type Reply = { result: unknown } | { error: string; kind: "Rejection" | "SettingsError" | "Error" };

const port = parentPort!;
let previous = Promise.resolve();
port.on("message", (request: Request) => previous = previous.then(() => perform(request)));

async function perform({ task, args }: Request): Promise<void> {
  try {
    const result: Result | undefined = await Reflect.apply(tasks[task], undefined, args);
    port.postMessage({ result } satisfies Reply, result ? [result.bytes.buffer] : []);
  } catch (error) {
    const kind = error instanceof Rejection ? "Rejection" : error instanceof SettingsError ? "SettingsError" : "Error";
    port.postMessage({ error: (error as Error).message, kind } satisfies Reply);
  }
}
