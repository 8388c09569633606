import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { Rejection, SettingsError } from "../errors.ts";
import type { Excerpt } from "./ranges.ts";
import type { Layout } from "./split/layout.ts";
import type { Pass } from "./split/one-pass.ts";
import { Malformed, OverLimit } from "./split/scanner.ts";
import type { Reply, Request } from "./thread.ts";
import type { Program, Result } from "./xslt/engine.ts";

/** Each takes memory, and past four the thread that splits their results cannot keep up. */
export const MAX_THREADS = Math.min(availableParallelism(), 4);
/** Left to itself, V8 lets each thread gather tens of megabytes of garbage. */
const SMALL_HEAP = { maxYoungGenerationSizeMb: 3 };
/** SaxonJS keeps its trees on the heap. It is max_whole_bytes that holds them in check. */
const SAXON_HEAP = { maxYoungGenerationSizeMb: 48, maxOldGenerationSizeMb: 64_000 };
const ERRORS: Record<string, new (message: string) => Error> = { Rejection, SettingsError, Malformed, OverLimit };

/** libxslt has one place in the whole process to report a stylesheet's mistakes to. */
const inTurn = pLimit(1);
let running = 0;

/**
 * One feed's threads, which start when there is work for them. A feed may always have one, so that no other can hold
 * it up. It gets more only while the process has cores to spare.
 */
export class Threads implements Disposable {
  #threads: Thread[] = [];
  #heap = SMALL_HEAP;
  #abort = () => this.#stop(this.signal.reason);

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", this.#abort);
  }

  async checkAndCut(pass: Pass): Promise<Layout> {
    return await this.#choose().perform({ task: "checkAndCut", args: [pass] }) as Layout;
  }

  async compile(program: Program): Promise<void> {
    if (program.engine === "SaxonJS") this.#heap = SAXON_HEAP;
    await this.#choose().compile(program);
  }

  async transform(program: Program, params: Record<string, string>, input: Excerpt): Promise<Result> {
    return await this.#choose().perform({ task: "transform", args: [program, params, input] }, program) as Result;
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener("abort", this.#abort);
    this.#stop(new Error("The work was abandoned"));
  }

  #stop(reason: unknown): void {
    for (const thread of this.#threads.splice(0)) thread.stop(reason);
  }

  #choose(): Thread {
    this.signal.throwIfAborted();
    this.#threads = this.#threads.filter((thread) => !thread.stopped).sort((a, b) => a.load - b.load);
    const [idlest] = this.#threads;
    if (!idlest || idlest.load > 0 && running < MAX_THREADS) this.#threads.unshift(new Thread(this.#heap));
    return this.#threads[0];
  }
}

class Thread {
  load = 0;
  stopped?: { reason: unknown };
  #worker: Worker;
  #waiting: PromiseWithResolvers<unknown>[] = [];
  #compiled = new Map<string, Promise<unknown>>();

  constructor(resourceLimits: object) {
    running++;
    this.#worker = new Worker(new URL("./thread.ts", import.meta.url), { resourceLimits });
    this.#worker.on("message", (data: Reply) => {
      const waiter = this.#waiting.shift();
      if ("error" in data) waiter?.reject(new (ERRORS[data.kind] ?? Error)(data.error));
      else waiter?.resolve(data.result);
    });
    this.#worker.on("error", ({ message }: Error) => this.stop(new Error(`A worker thread failed: ${message}`)));
  }

  compile(program: Program): Promise<unknown> {
    const compiling = this.#compiled.get(program.path) ??
      inTurn(() => this.#send({ task: "compile", args: [program] }));
    this.#compiled.set(program.path, compiling);
    return compiling;
  }

  async perform(request: Request, needs?: Program): Promise<unknown> {
    this.load++;
    try {
      if (needs) await this.compile(needs);
      return await this.#send(request);
    } finally {
      this.load--;
    }
  }

  stop(reason: unknown): void {
    if (!this.stopped) running--;
    this.stopped = { reason };
    this.#worker.terminate();
    for (const waiter of this.#waiting.splice(0)) waiter.reject(reason);
  }

  #send(request: Request): Promise<unknown> {
    if (this.stopped) return Promise.reject(this.stopped.reason);
    const waiter = Promise.withResolvers();
    this.#waiting.push(waiter);
    // Deno would search a plain message for ports, and visit each byte of a document on the way.
    this.#worker.postMessage(new Map([["request", request]]));
    return waiter.promise;
  }
}
