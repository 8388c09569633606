import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { Rejection, SettingsError } from "../errors.ts";
import type { Reply, Request, Tasks } from "./worker.ts";
import type { EngineSetup } from "./xslt/engine.ts";

/** Each takes memory, and past this many the thread that splits their results cannot keep up. */
const MAX_THREADS = 4;
/** Left to itself, V8 lets each thread gather tens of megabytes of garbage. */
const SMALL_HEAP = { maxYoungGenerationSizeMb: 3 };
/** SaxonJS keeps its trees on the heap. It is max_whole_bytes that holds them in check. */
const SAXON_HEAP = { maxYoungGenerationSizeMb: 48, maxOldGenerationSizeMb: 64_000 };
const ERRORS = { Rejection, SettingsError, Error };

/** libxslt has one place in the whole process to report a stylesheet's mistakes to. */
const inTurn = pLimit(1);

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
    thread.load++;
    try {
      await thread.ready;
      return await thread.send({ task, args }) as Awaited<ReturnType<Tasks[Task]>>;
    } finally {
      thread.load--;
    }
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener("abort", this.#abort);
    this.stop(new Error("The work was abandoned"));
  }

  /** Abandons the work in hand. New work starts new threads. */
  stop(reason: unknown): void {
    for (const thread of this.#threads.splice(0)) thread.stop(reason);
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
  load = 0;
  stopped?: { reason: unknown };
  #worker: Worker;
  #waiting: PromiseWithResolvers<unknown>[] = [];

  constructor(engine?: EngineSetup) {
    const resourceLimits = engine?.name === "SaxonJS" ? SAXON_HEAP : SMALL_HEAP;
    this.#worker = new Worker(new URL("./worker.ts", import.meta.url), { resourceLimits });
    this.#worker.on("message", (data: Reply) => {
      const waiter = this.#waiting.shift();
      if ("error" in data) waiter?.reject(new ERRORS[data.kind](data.error));
      else waiter?.resolve(data.result);
    });
    this.#worker.on("error", ({ message }: Error) => this.stop(new Error(`A worker thread failed: ${message}`)));
    this.ready = engine ? inTurn(() => this.send({ task: "compile", args: [engine] })) : Promise.resolve();
  }

  send(request: Request): Promise<unknown> {
    if (this.stopped) return Promise.reject(this.stopped.reason);
    const waiter = Promise.withResolvers();
    this.#waiting.push(waiter);
    this.#worker.postMessage(request);
    return waiter.promise;
  }

  stop(reason: unknown): void {
    this.stopped = { reason };
    this.#worker.terminate();
    for (const waiter of this.#waiting.splice(0)) waiter.reject(reason);
  }
}
