/** From a document to its parts. It opens no server and no database. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { SettingsError } from "../errors.ts";
import { type Content, wholeSizeOf } from "../formats/content.ts";
import type { PartFeed } from "../settings/posting.ts";
import type { Settings } from "../settings/settings.ts";
import type { Method, Observer, Parts } from "./parts.ts";
import { judgeRecords } from "./split/no-records.ts";
import { check, partsOf, plainXml, type Route, rulesOf, type Task } from "./task.ts";
import { Threads } from "./threads.ts";
import type { Engine } from "./xslt/engine.ts";
import { SaxonHe } from "./xslt/saxon-he.ts";

const ALL_DROPPED = "The file has records, but the stylesheet made none of them. Has their namespace changed?";

export interface PartMaker extends Disposable {
  engine: Method["engine"];
  /** Works while the content arrives, and returns only once all of it has passed its checks. */
  make(content: Content, workFolder: () => Promise<string>, observer: Observer): Promise<Parts>;
}

/** Compiles the stylesheet, so that a broken one is a `SettingsError` before any file is blamed. */
export async function openPartMaker(settings: Settings, feed: PartFeed, signal: AbortSignal): Promise<PartMaker> {
  const fault = faultOf(settings, feed);
  if (fault) throw settings.error(["transform", feed.name, fault[0]], fault[1]);
  using opening = new DisposableStack();
  const threads = opening.use(new Threads(signal));
  const engine = feed.saxon
    ? opening.use(new SaxonHe(feed.saxon.map((jar) => settings.resolve(jar)), signal))
    : threads;
  const route = await routeOf(settings, feed, engine);
  const open = opening.move();
  return {
    engine: route.engine,
    async make(content, workFolder, observer) {
      const newPath = async () => join(await workFolder(), crypto.randomUUID());
      const input = await plainXml(content, newPath, feed.encoding);
      return follow(route, { feed, input, newPath, threads, observer, signal });
    },
    [Symbol.dispose]: () => open.dispose(),
  };
}

async function follow(route: Route, task: Task): Promise<Parts> {
  const { input, feed: { records, allow_empty: allowEmpty }, signal } = task;
  try {
    const hasRecords = records &&
      await judgeRecords(input, { subject: "The file", setting: "records", paths: [records], allowEmpty });
    const parts = await route.run(task);
    return hasRecords && parts.records === 0 ? { ...parts, report: ALL_DROPPED } : parts;
  } catch (error) {
    if (signal.aborted || error instanceof SettingsError) throw error;
    // A download that broke, or a file that is not XML, explains whatever went wrong after it.
    await wholeSizeOf(input);
    if (!task.isChecked) await check(task, input);
    throw error;
  }
}

async function routeOf(settings: Settings, feed: PartFeed, engine: Engine): Promise<Route> {
  if (feed.processor) {
    const { transformOutside } = await import("./xslt/processor.ts");
    return { engine: "processor", run: (task) => transformOutside(task, settings) };
  }
  if (!feed.stylesheet) return { engine: "none", run: splitOnly };
  const { openTransformer } = await import("./xslt/transform.ts");
  return openTransformer(settings.resolve(feed.stylesheet), engine);
}

async function splitOnly(task: Task): Promise<Parts> {
  const method: Method = { engine: "none", mode: "split" };
  task.observer.begin(method);
  return partsOf(task, method, task.input, await check(task, task.input, rulesOf(task.feed)));
}

function faultOf(settings: Settings, { stylesheet, processor, params, saxon }: PartFeed): [string, string] | undefined {
  const hasParams = Object.keys(params).length > 0;
  if (stylesheet && !existsSync(settings.resolve(stylesheet))) return ["stylesheet", `${stylesheet} does not exist`];
  if (!stylesheet && (processor ? processor.join().includes("{xsl}") : hasParams || saxon)) {
    return ["stylesheet", "is missing; add it"];
  }
  if (processor && hasParams && !processor.includes("{params}")) {
    return ["processor", 'must have "{params}" where the parameters go, as name=value'];
  }
  if (processor && saxon) return ["saxon", "cannot be used together with processor; remove one of them"];
  const missingJar = saxon?.find((jar) => !existsSync(settings.resolve(jar)));
  if (missingJar) return ["saxon", `${missingJar} does not exist`];
}
