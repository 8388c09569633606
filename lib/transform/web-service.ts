import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { log } from "../log.ts";
import { reasonOf, Rejection } from "../errors.ts";
import type { WebService } from "../settings/transform.ts";
import type { Destination, Part } from "./destination.ts";
import { type Answer, ask, isSuccess, type Question } from "./http-client.ts";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;
/** A request in flight at SIGTERM gets this long, since its answer spares the next run a repeat. */
const GRACE_MS = 10_000;
const MAX_REDIRECTS = 5;
const KEEPING_THE_METHOD = [307, 308];
const BLAMING_THE_CONTENT = [400, 413, 422];

/** Worth another attempt. */
class Passing extends Error {
  constructor(message: string, readonly retryAfterMs = 0) {
    super(message);
  }
}

export function webService(service: WebService, signal: AbortSignal): Destination {
  const cutOff = new AbortController();
  setMaxListeners(service.concurrency, cutOff.signal);
  signal.addEventListener("abort", () => setTimeout(() => cutOff.abort(), GRACE_MS).unref());
  return {
    concurrency: service.concurrency,
    async check() {
      // OPTIONS delivers nothing. Any answer to it shows that the host, the proxy and the certificate are in order.
      const { status } = await send(service.url, service, { method: "OPTIONS", headers: service.headers, signal });
      return `${service.url.origin} answers OPTIONS with ${status}`;
    },
    async send(part) {
      // p-retry would throw away a success that came after the signal, so that is caught here.
      let delivered = false;
      await pRetry(() => post(service, part, cutOff.signal).then(() => delivered = true), {
        signal,
        retries: service.retries,
        minTimeout: FIRST_PAUSE_MS,
        maxTimeout: LONGEST_PAUSE_MS,
        async shouldRetry({ error, retryDelay }) {
          if (!(error instanceof Passing) || error.retryAfterMs > LONGEST_PAUSE_MS) return false;
          log.warn("Posting a part again", { file: part.fileName, part: part.number, reason: reasonOf(error) });
          return await sleep(Math.max(0, error.retryAfterMs - retryDelay), true, { signal });
        },
      }).catch((error) => delivered || Promise.reject(error));
    },
  };
}

/** Follows only the redirects that keep a POST a POST, and only where the headers' secrets stay on the same host. */
async function post(service: WebService, part: Part, signal: AbortSignal): Promise<void> {
  const headers = {
    "Content-Type": "application/xml; charset=utf-8",
    ...service.headers,
    "Idempotency-Key": part.key,
    "X-Filehub-File": encodeURIComponent(part.fileName.toWellFormed()),
    "X-Filehub-Part": `${part.number}/${part.of}`,
  };
  for (let url = service.url, redirects = 0;; redirects++) {
    const answer = await send(url, service, { method: "POST", headers, body: part.body, signal });
    if (isSuccess(answer.status)) return;
    const next = KEEPING_THE_METHOD.includes(answer.status) && URL.parse(answer.headers.location ?? "", url);
    if (!next || next.origin !== url.origin || redirects === MAX_REDIRECTS) throw refusal(answer, url);
    url = next;
  }
}

async function send(url: URL, { timeout }: WebService, question: Omit<Question, "timeoutSeconds">): Promise<Answer> {
  try {
    const headers = { "User-Agent": "filehub", ...question.headers };
    return await ask(url, { ...question, headers, timeoutSeconds: timeout });
  } catch (error) {
    throw new Passing(`cannot reach ${url.origin}: ${reasonOf(error)}`);
  }
}

function refusal({ status, statusText, headers, excerpt }: Answer, url: URL): Error {
  const answer = reasonOf(
    `answered ${status} ${statusText}`.trim() + (excerpt && `: "${excerpt.replace(/\s+/g, " ")}"`),
  );
  // A rejection's report goes to the partner, who need not learn the address.
  if (BLAMING_THE_CONTENT.includes(status)) return new Rejection(`the service ${answer}`);
  if (status === 408 || status === 429 || status >= 500) {
    const { "retry-after": retryAfter = "" } = headers;
    return new Passing(
      `${url.origin} ${answer}${retryAfter && ` (Retry-After: ${retryAfter})`}`,
      millisecondsIn(retryAfter),
    );
  }
  const redirect = status < 400 ? `; the redirect to ${headers.location} is not followed, so correct the url` : "";
  return new Error(`${url.origin} ${answer}${redirect}`);
}

/** Retry-After is a number of seconds, or a date. */
function millisecondsIn(retryAfter: string): number {
  return (/^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()) || 0;
}
