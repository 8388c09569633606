import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { Rejection } from "../errors.ts";
import { log } from "../log.ts";
import { reasonOf } from "../secrets.ts";
import type { WebService } from "../settings/transform.ts";
import type { Destination, Part } from "./destination.ts";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;
/** A request in flight at SIGTERM gets this long, since its answer spares the next run a repeat. */
const GRACE_MS = 10_000;
const MAX_REDIRECTS = 5;
const QUOTED_BYTES = 1000;
const BLAMING_THE_CONTENT = [400, 413, 422];

/** Worth another attempt. */
class Passing extends Error {
  constructor(message: string, readonly retryAfterMs = 0) {
    super(message);
  }
}

export function webService(service: WebService, signal: AbortSignal): Destination {
  const cutOff = new AbortController();
  signal.addEventListener("abort", () => Deno.unrefTimer(+setTimeout(() => cutOff.abort(signal.reason), GRACE_MS)));
  return {
    concurrency: service.concurrency,
    check: () => reach(service),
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

async function post(service: WebService, part: Part, signal: AbortSignal): Promise<void> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error(`no answer in ${service.timeout} s`)), service.timeout * 1000);
  const abort = () => timeout.abort(signal.reason);
  signal.addEventListener("abort", abort);
  try {
    const response = await request(service, part, timeout.signal);
    const body = await excerptOf(response);
    if (!response.ok) throw refusal(response, body, service.url);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** Follows only the redirects that keep a POST a POST, and only where the headers' secrets stay on the same host. */
async function request({ url, headers: own }: WebService, part: Part, signal: AbortSignal): Promise<Response> {
  const headers = new Headers({ "Content-Type": "application/xml; charset=utf-8" });
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  headers.set("Idempotency-Key", part.key);
  headers.set("X-Filehub-File", encodeURIComponent(part.fileName.toWellFormed()));
  headers.set("X-Filehub-Part", `${part.number}/${part.of}`);
  for (let target = url, redirects = 0;; redirects++) {
    const response = await fetch(target, { method: "POST", headers, body: part.body, redirect: "manual", signal })
      .catch((error) => Promise.reject(new Passing(unreachable(url, error))));
    const next = [307, 308].includes(response.status) && URL.parse(response.headers.get("location") ?? "", target);
    if (!next || next.origin !== url.origin || redirects === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    target = next;
  }
}

function refusal({ status, statusText, headers }: Response, body: string, url: URL): Error {
  const answer = reasonOf(`answered ${status} ${statusText}`.trim() + (body && `: ${JSON.stringify(body)}`));
  // A rejection's report goes to the partner, who need not learn the address.
  if (BLAMING_THE_CONTENT.includes(status)) return new Rejection(`the service ${answer}`);
  if (status === 408 || status === 429 || status >= 500) {
    const retryAfter = headers.get("retry-after");
    const asked = retryAfter ? ` (Retry-After: ${retryAfter})` : "";
    return new Passing(`${url.origin} ${answer}${asked}`, millisecondsIn(retryAfter ?? ""));
  }
  const redirect = status < 400
    ? `; the redirect to ${headers.get("location")} is not followed, so correct the url`
    : "";
  return new Error(`${url.origin} ${answer}${redirect}`);
}

/** Retry-After is a number of seconds, or a date. */
function millisecondsIn(retryAfter: string): number {
  return (Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now()) || 0;
}

async function excerptOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  try {
    for await (const chunk of body ?? []) if (chunks.push(chunk) && Buffer.concat(chunks).length > QUOTED_BYTES) break;
  } catch {
    // The status has said what matters.
  }
  return Buffer.concat(chunks).toString("utf8", 0, QUOTED_BYTES).trim();
}

/** OPTIONS delivers nothing. Any answer to it shows that the host, the proxy and the certificate are in order. */
async function reach({ url, headers, timeout }: WebService): Promise<string> {
  const signal = AbortSignal.timeout(timeout * 1000);
  const response = await fetch(url, { method: "OPTIONS", headers, redirect: "manual", signal })
    .catch((error) => Promise.reject(new Error(unreachable(url, error))));
  await response.body?.cancel();
  return `${url.origin} answers OPTIONS with ${response.status}`;
}

function unreachable(url: URL, error: Error): string {
  return `cannot reach ${url.origin}: ${reasonOf(error.cause ?? error).replaceAll(url.href, url.origin)}`;
}
