import { availableParallelism } from "node:os";
import { Rejection, SettingsError } from "../errors.ts";
import type { Reply, Request, Tasks } from "./worker.ts";
import type { EngineSetup } from "./xslt/engine.ts";

/** Each takes memory, and past this many the thread that splits their results cannot keep up. */
const MAX_THREADS = 4;
const ERRORS = { Rejection, SettingsError, Error };

/** Threads that start when there is work for them. */
export class Workers implements Disposable {
  readonly size = Math.min(availableParallelism(), MAX_THREADS);
  #threads: Thread[] = [];
  #abort = () => this.stop(this.signal.reason);

  constructor(private readonly signal: AbortSignal, private readonly engine?: EngineSetup) {
    signal.addEventListener("abort", this.#abort);
  }

  /** Starts the first thread, and so finds any fault in the stylesheet. */
  async ready(): Promise<void> {
    await this.#choose().ready;
  }

  async run<Task extends keyof Tasks>(
    task: Task,
    ...args: Parameters<Tasks[Task]>
  ): Promise<Awaited<ReturnType<Tasks[Task]>>> {
    const thread = this.#choose();
    const [, result] = await Promise.all([thread.ready, thread.send({ task, args })]);
    return result as Awaited<ReturnType<Tasks[Task]>>;
  }

  /** Abandons the work in hand. New work starts new threads. */
  stop(reason: unknown = new Error("The work was abandoned")): void {
    for (const thread of this.#threads.splice(0)) thread.stop(reason);
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener("abort", this.#abort);
    this.stop();
  }

  #choose(): Thread {
    this.signal.throwIfAborted();
    this.#threads = this.#threads.filter((thread) => !thread.stopped).sort((a, b) => a.load - b.load);
    if (this.#threads[0]?.load !== 0 && this.#threads.length < this.size) {
      this.#threads.unshift(new Thread(this.engine));
    }
    return this.#threads[0];
  }
}

class Thread {
  readonly ready: Promise<unknown>;
  stopped = false;
  #worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  #waiting: PromiseWithResolvers<unknown>[] = [];

  constructor(engine?: EngineSetup) {
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      const waiter = this.#waiting.shift();
      if ("error" in data) waiter?.reject(new ERRORS[data.kind](data.error));
      else waiter?.resolve(data.result);
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.stop(new Error(`A worker thread failed: ${event.message}`));
    };
    this.ready = engine ? this.send({ task: "compile", args: [engine] }) : Promise.resolve();
  }

  get load(): number {
    return this.#waiting.length;
  }

  send(request: Request): Promise<unknown> {
    const waiter = Promise.withResolvers();
    this.#waiting.push(waiter);
    this.#worker.postMessage(request);
    return waiter.promise;
  }

  stop(reason: unknown): void {
    this.stopped = true;
    this.#worker.terminate();
    for (const waiter of this.#waiting.splice(0)) waiter.reject(reason);
  }
}
