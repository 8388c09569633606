import { Buffer } from "node:buffer";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { redactAnswer } from "../secrets.ts";
import { clipped } from "../text.ts";
import type { Request } from "./connections.ts";

const MAX_TEXT_BYTES = 10_000_000;
/** A gateway passed the request on, and got no sound answer in time. The last two are Cloudflare's. */
const LOST_BY_A_GATEWAY = [502, 504, 520, 524];
const QUOTED_LENGTH = 1000;
/** A service that asks for more is probably mistaken, and must not stop a feed for good. */
const LONGEST_RETRY_AFTER_MS = 24 * 3600_000;

/** The service cannot be reached, or is busy. Another attempt may succeed. */
export class Unavailable extends Error {
  /** `notBefore` is the time that the service's Retry-After names. */
  constructor(message: string, readonly notBefore?: Date) {
    super(message);
  }
}

/** The request went out, and it is not known what the service did with it. */
export class Unanswered extends Unavailable {}

/** A server's answer. Read its body with `chunks` or `text`, or dispose of it. */
export class Answer implements Disposable {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Set by `text`, if the body broke off. */
  isCutShort = false;
  #text?: Promise<string>;

  constructor(readonly request: Request, private readonly response: IncomingMessage) {
    this.status = response.statusCode!;
    this.headers = response.headers;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** The body as it arrives. It throws if the body is cut short, or the server falls silent. */
  async *chunks(): AsyncGenerator<Uint8Array> {
    const { response } = this;
    const isPacked = /gzip/i.test(this.headers["content-encoding"] ?? "");
    let timer = this.#startTimer();
    try {
      for await (const chunk of isPacked ? pipeline(response, createGunzip(), () => {}) : response) {
        clearTimeout(timer);
        yield chunk;
        timer = this.#startTimer();
      }
    } finally {
      clearTimeout(timer);
    }
  }

  /** As much of a short body as arrives in time. */
  text(): Promise<string> {
    return this.#text ??= this.#readText();
  }

  /** `answered 400 Bad Request: "…"`, without the secrets that the server may have echoed. */
  async describe(): Promise<string> {
    const body = clipped(redactAnswer(await this.text()), QUOTED_LENGTH);
    const status = `${this.status} ${redactAnswer(this.response.statusMessage ?? "")}`.trim();
    return `answered ${status}${body && `: "${body}"`}`;
  }

  /** The error for an answer that is not the one we wanted. It is `Unavailable` if the server is only busy. */
  async failure(): Promise<Error> {
    const { status, headers: { location, "retry-after": retryAfter } } = this;
    const message = `${this.request.url.origin} ${await this.describe()}`;
    if (status === 408 || status === 429 || status >= 500) {
      const Failure = LOST_BY_A_GATEWAY.includes(status) ? Unanswered : Unavailable;
      return new Failure(`${message}${retryAfter ? ` (Retry-After: ${retryAfter})` : ""}`, timeIn(retryAfter));
    }
    if (!location || status >= 400) return new Error(message);
    const target = redactAnswer(location.split("?")[0]);
    return new Error(`${message}; the redirect to ${target} is not followed, so correct the url`);
  }

  [Symbol.dispose](): void {
    if (!this.response.readableEnded) this.response.destroy();
  }

  async #readText(): Promise<string> {
    const chunks: Uint8Array[] = [];
    const timer = this.#startTimer();
    try {
      let size = 0;
      for await (const chunk of this.chunks()) {
        chunks.push(chunk);
        if ((size += chunk.length) > MAX_TEXT_BYTES) break;
      }
    } catch {
      this.isCutShort = true;
    } finally {
      clearTimeout(timer);
    }
    return new TextDecoder().decode(Buffer.concat(chunks));
  }

  #startTimer(): ReturnType<typeof setTimeout> {
    const seconds = this.request.timeoutSeconds;
    return setTimeout(() => this.response.destroy(new Error(`the server was silent for ${seconds} s`)), seconds * 1000);
  }
}

/** Retry-After is a number of seconds, or a date. */
function timeIn(retryAfter = ""): Date | undefined {
  const wait = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return wait > 0 ? new Date(Date.now() + Math.min(wait, LONGEST_RETRY_AFTER_MS)) : undefined;
}
