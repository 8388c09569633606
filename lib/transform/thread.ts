/** One of `Threads`. Parsing and transforming block, so they happen here. */

import { parentPort } from "node:worker_threads";
import { type Excerpt, RangeReader } from "./ranges.ts";
import { checkAndCut } from "./split/one-pass.ts";
import type { Compiled, Program, Result } from "./xslt/engine.ts";

const reader = new RangeReader();
const programs = new Map<string, Compiled>();

const tasks = {
  checkAndCut,

  async compile(program: Program): Promise<void> {
    const engine = program.engine === "libxslt" ? import("./xslt/libxslt.ts") : import("./xslt/saxon-js.ts");
    programs.set(program.path, (await engine).compile(program));
  },

  transform(program: Program, params: Record<string, string>, { content, pieces }: Excerpt): Result {
    return programs.get(program.path)!(reader.read(content, pieces), params);
  },
};

export interface Request {
  task: keyof typeof tasks;
  args: unknown[];
}

/** Replies come in the order of the requests. */
export type Reply = { result: unknown } | { error: string; kind: string };

const port = parentPort!;
let previous = Promise.resolve();
port.on("message", (parcel: Map<"request", Request>) => {
  previous = previous.then(() => perform(parcel.get("request")!));
});

async function perform({ task, args }: Request): Promise<void> {
  try {
    const result: Partial<Result> | undefined = await Reflect.apply(tasks[task], undefined, args);
    port.postMessage({ result } satisfies Reply, result?.bytes ? [result.bytes.buffer] : []);
  } catch (error) {
    port.postMessage({ error: (error as Error).message, kind: (error as Error).constructor.name } satisfies Reply);
  }
}
