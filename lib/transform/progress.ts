// @ts-types="@types/cli-progress"
import { SingleBar } from "cli-progress";
import { log } from "../log.ts";
import type { Method, Observer } from "./task.ts";

const LINE_INTERVAL_MS = 5000;
const MAX_LOGGED_MESSAGES = 10;
const MAX_MESSAGE_LENGTH = 2000;

/** How far one file has come: a bar on a terminal, and a log line every few seconds elsewhere. */
export class Progress implements Observer, Disposable {
  #stage?: { name: string; total: number; unit: string; bar?: SingleBar };
  #lastLine = 0;
  #messages = 0;

  constructor(private readonly subject: { feed: string; file: string }) {}

  begin({ engine, mode, obstacle }: Method, totalBytes: number): void {
    this.start(engine === "none" ? "Splitting" : "Transforming", totalBytes, "bytes", {
      engine,
      mode,
      reason: obstacle,
    });
  }

  start(name: string, total: number, unit: string, details: object): void {
    this.#stage?.bar?.stop();
    log.info(name, { ...this.subject, [unit]: total, ...details });
    const format = `${name} {bar} {percentage}%  {value}/{total} ${unit}`;
    const bar = Deno.stderr.isTerminal() ? new SingleBar({ format, clearOnComplete: true, linewrap: true }) : undefined;
    bar?.start(total, 0);
    this.#stage = { name, total, unit, bar };
    this.#lastLine = performance.now();
  }

  advance(done: number): void {
    const { name, total, unit, bar } = this.#stage!;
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
    this.#stage?.bar?.stop();
  }
}
