// @ts-types="@types/cli-progress"
import { SingleBar } from "cli-progress";
import { log } from "../log.ts";
import type { Method, Observer } from "./parts.ts";

const LINE_INTERVAL_MS = 5000;
const MAX_LOGGED_MESSAGES = 10;
const MAX_MESSAGE_LENGTH = 2000;

/** How far one file has come: a bar on a terminal, and a log line every few seconds elsewhere. */
export class Progress implements Observer, Disposable {
  /** Some files are checked before it is known how they will be transformed. */
  #stage: { name: string; unit: string; bar?: SingleBar } = { name: "Checking", unit: "bytes" };
  #lastLine = performance.now();
  #messages = 0;

  constructor(private readonly subject: { feed: string; file: string }) {}

  begin({ engine, mode, obstacle }: Method): void {
    this.start(engine === "none" ? "Splitting" : "Transforming", "bytes", { engine, mode, reason: obstacle });
  }

  start(name: string, unit: string, details: object): void {
    this.#stage.bar?.stop();
    log.info(name, { ...this.subject, ...details });
    const format = `${name} {bar} {percentage}%  {value}/{total} ${unit}`;
    const bar = Deno.stderr.isTerminal() ? new SingleBar({ format, clearOnComplete: true, linewrap: true }) : undefined;
    bar?.start(1, 0);
    this.#stage = { name, unit, bar };
    this.#lastLine = performance.now();
  }

  advance(done: number, total: number): void {
    const { name, unit, bar } = this.#stage;
    bar?.setTotal(total);
    if (bar) return bar.update(done);
    if (performance.now() - this.#lastLine < LINE_INTERVAL_MS) return;
    this.#lastLine = performance.now();
    log.info("Progress", { ...this.subject, stage: name, done, total, unit });
  }

  message(text: string): void {
    if (this.#messages++ >= MAX_LOGGED_MESSAGES) return;
    log.info("The stylesheet says", { ...this.subject, reason: text.slice(0, MAX_MESSAGE_LENGTH) });
  }

  [Symbol.dispose](): void {
    this.#stage.bar?.stop();
  }
}
