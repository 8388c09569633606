import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "../errors.ts";
import { Unavailable } from "../http/answer.ts";
import { HttpClient } from "../http/client.ts";
import { objectionIn } from "../http/verdict.ts";
import { log } from "../log.ts";
import type { WebService } from "../settings/http.ts";
import type { Settings } from "../settings/settings.ts";
import type { Destination, Message } from "./destination.ts";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;
/** A request in flight at SIGTERM gets this long, since its answer spares the next run a repeat. */
const GRACE_MS = 10_000;
const BLAMING_THE_CONTENT = [400, 413, 422];

/** The service blames the message's content. Its answer, which this quotes, is for operators only. */
export class Refusal extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

/** Posts each message with its key as the Idempotency-Key, and tries again while the service is `Unavailable`. */
export class HttpDestination implements Destination {
  /** Hears of each Retry-After before the wait begins, so that it can outlast this process. */
  onRetryAfter?: (notBefore: Date) => Promise<void>;

  readonly #client: HttpClient;
  readonly #cutOff = new AbortController();
  #notBefore = 0;
  #lastStart = -Infinity;

  constructor(private readonly service: WebService, settings: Settings, private readonly signal?: AbortSignal) {
    this.#client = new HttpClient(service, settings);
    setMaxListeners(Infinity, this.#cutOff.signal);
    signal?.addEventListener("abort", () => setTimeout(() => this.#cutOff.abort(), GRACE_MS).unref());
  }

  /** Sends nothing before this time. While it is over a minute away, `send` throws at once. */
  holdUntil(time: Date): void {
    this.#notBefore = Math.max(this.#notBefore, time.getTime());
  }

  assertNotHeld(): void {
    if (!this.#isHeldLong()) return;
    const time = new Date(this.#notBefore);
    throw new Unavailable(
      `${this.service.url.origin} asked for no request before ${time.toISOString()} (Retry-After)`,
      time,
    );
  }

  async send(message: Message): Promise<void> {
    for (let retries = 0;; retries++) {
      await this.#awaitTurn();
      try {
        return await this.#post(message);
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        if (error.notBefore) {
          this.holdUntil(error.notBefore);
          await this.onRetryAfter?.(error.notBefore);
        }
        if (retries === this.service.retries || this.#isHeldLong()) throw error;
        log.warn("Posting again", { name: message.name, reason: reasonOf(error) });
      }
      await this.#pause(Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS));
    }
  }

  /** OPTIONS delivers nothing. Any answer to it shows that the host, the proxy, TLS and OAuth are in order. */
  async check(): Promise<string> {
    const { url, timeout: timeoutSeconds } = this.service;
    using answer = await this.#client.request({ method: "OPTIONS", url, timeoutSeconds, signal: this.signal });
    return `${url.origin} answers OPTIONS with ${answer.status}`;
  }

  async #post({ key, body, headers }: Message): Promise<void> {
    const { url, timeout, success } = this.service;
    const answer = await this.#client.request({
      method: "POST",
      url,
      headers: { ...headers, "Idempotency-Key": key },
      body,
      timeoutSeconds: timeout,
      signal: this.#cutOff.signal,
    });
    if (BLAMING_THE_CONTENT.includes(answer.status)) {
      throw new Refusal(`${url.origin} ${await answer.describe()}`, answer.status);
    }
    if (!answer.ok) throw await answer.failure();
    const objection = await objectionIn(await answer.text(), success);
    if (objection) throw new Error(`${url.origin} ${await answer.describe()}, which is no delivery: ${objection}`);
  }

  /** Every request waits here, so that Retry-After and the rate limit bind those that run side by side too. */
  async #awaitTurn(): Promise<void> {
    const gapMs = 1000 / (this.service.requests_per_second ?? Infinity);
    for (;;) {
      this.signal?.throwIfAborted();
      this.assertNotHeld();
      const waitMs = Math.max(this.#notBefore - Date.now(), this.#lastStart + gapMs - performance.now());
      if (waitMs <= 0) break;
      await this.#pause(waitMs);
    }
    this.#lastStart = performance.now();
  }

  #isHeldLong(): boolean {
    return this.#notBefore - Date.now() > LONGEST_PAUSE_MS;
  }

  #pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.signal });
  }
}
