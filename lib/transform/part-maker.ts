/** From a file as it was received to its spooled parts. It opens no server and no database. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { SettingsError } from "../errors.ts";
import type { Content } from "../formats/content.ts";
import type { Settings } from "../settings/settings.ts";
import { readInChunks } from "./files.ts";
import { releaseGarbage } from "./memory.ts";
import type { Method, Observer, Parts, Task } from "./task.ts";
import type { TransformFeed } from "../settings/transform.ts";
import { checkInput, spool, spoolChecked, whileChecking } from "./task.ts";
import { transform } from "./transform.ts";
import { Workers } from "./workers.ts";
import { native } from "./xml/native.ts";
import { plainXml } from "./xml/plain.ts";
import { runProcessor } from "./xslt/processor.ts";
import { correctLine, readStylesheet } from "./xslt/stylesheet.ts";

const LARGE_FILE_BYTES = 10_000_000;

export interface PartMaker extends Disposable {
  engine: Method["engine"];
  make(content: Content, workFolder: string, observer: Observer): Promise<Parts>;
}

interface Route {
  engine: Method["engine"];
  workers: Workers;
  run(task: Task): Promise<Parts>;
}

/** Compiles the stylesheet, so that a broken one is a `SettingsError` before any file is touched. */
export async function openPartMaker(settings: Settings, feed: TransformFeed, signal: AbortSignal): Promise<PartMaker> {
  const fault = faultOf(settings, feed);
  if (fault) throw settings.error(["transform", feed.name, fault[0]], fault[1]);
  const { engine, workers, run } = await routeOf(settings, feed, signal);
  return {
    engine,
    async make(content, folder, observer) {
      const input = await plainXml(content, { ...feed, stem: join(folder, "input"), signal });
      const { size } = await Deno.stat(input);
      if (size > LARGE_FILE_BYTES) releaseGarbage();
      return run({ feed, input, size, folder, workers, observer, signal });
    },
    [Symbol.dispose]: () => workers[Symbol.dispose](),
  };
}

async function routeOf(settings: Settings, feed: TransformFeed, signal: AbortSignal): Promise<Route> {
  if (feed.processor) {
    return {
      engine: "processor",
      workers: new Workers(signal),
      run: (task) => process(task, settings),
    };
  }
  if (!feed.stylesheet) return { engine: "none", workers: new Workers(signal), run: splitOnly };

  const stylesheet = await readStylesheet(settings.resolve(feed.stylesheet));
  const engine = native && stylesheet.version < 2 ? "libxslt" : "SaxonJS";
  const folders = [...new Set(stylesheet.elements.map(({ file }) => dirname(file)))];
  const workers = new Workers(signal, { name: engine, stylesheet: stylesheet.path, params: feed.params, folders });
  await workers.ready().catch((error) => {
    workers[Symbol.dispose]();
    throw error instanceof SettingsError ? new SettingsError(correctLine(error.message, stylesheet)) : error;
  });
  return { engine, workers, run: (task) => transform({ ...task, engine, stylesheet }) };
}

async function splitOnly(task: Task): Promise<Parts> {
  const method: Method = { engine: "none", mode: "split" };
  task.observer.begin(method, task.size);
  async function* input(): AsyncGenerator<Uint8Array> {
    let position = 0;
    for await (const chunk of readInChunks(task.input, task.signal)) {
      yield chunk;
      task.observer.advance(position += chunk.length);
    }
  }
  return { method, spool: await whileChecking(task, () => spool(task, input())) };
}

async function process(task: Task, settings: Settings): Promise<Parts> {
  const { feed: { processor, stylesheet = "", params }, input, signal } = task;
  const method: Method = { engine: "processor", mode: "whole" };
  task.observer.begin(method, task.size);
  await checkInput(task);
  const write = (out: string) => {
    const files = { in: input, xsl: settings.resolve(stylesheet), out };
    return runProcessor({ command: processor!, params, files, cwd: settings.resolve("."), signal });
  };
  return { method, spool: await spoolChecked(task, write) };
}

function faultOf(settings: Settings, { stylesheet, processor, params }: TransformFeed): [string, string] | undefined {
  const hasParams = Object.keys(params).length > 0;
  if (stylesheet && !existsSync(settings.resolve(stylesheet))) return ["stylesheet", `${stylesheet} does not exist`];
  if (!stylesheet && (processor ? processor.join().includes("{xsl}") : hasParams)) {
    return ["stylesheet", "is missing; add it"];
  }
  if (processor && hasParams && !processor.includes("{params}")) {
    return ["processor", 'must have "{params}" where the parameters go, as name=value'];
  }
}

export async function makeParts(
  maker: PartMaker,
  content: Content,
  workFolder: () => Promise<string>,
  observer: import("./parts.ts").Observer,
): Promise<import("./parts.ts").Parts> {
  const { spool, method } = await maker.make(content, await workFolder(), {
    begin: (method) => observer.begin(method),
    advance: (position) => observer.advance(position, position),
    message: (text) => observer.message(text),
  });
  return { method, count: spool.parts, records: spool.records, read: (number, reader) => spool.read(number, reader) };
}
