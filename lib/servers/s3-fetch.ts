/** Sends the S3 client's requests with `fetch`. Its own handler, on node:http, holds over 100 MB more in a large download. */
import { SILENCE_MS } from "./server.ts";

/** `fetch` shows no progress of an upload, so each is allowed the time that a link this slow would take. */
const SLOWEST_BYTES_PER_MS = 10;

interface SignedRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: string | Uint8Array<ArrayBuffer>;
}

interface Answer {
  statusCode: number;
  headers: Record<string, string>;
  body: ReadableStream<Uint8Array>;
}

export async function fetchSigned(request: SignedRequest): Promise<{ response: Answer }> {
  const { method, protocol, hostname, port, path, query = {}, body } = request;
  const search = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
  const stop = new AbortController();
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined = undefined;
  function unlessSilent<T>(waiting: Promise<T>, extraMs = 0): Promise<T> {
    const silence = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      silence.reject(new Error(`the server was silent for ${SILENCE_MS / 1000} s`));
      // Once the answer has begun, the signal alone does not always end it.
      reader ? reader.cancel().catch(() => {}) : stop.abort();
    }, SILENCE_MS + extraMs);
    return Promise.race([silence.promise, waiting]).finally(() => clearTimeout(timer));
  }

  const sending = fetch(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}?${search}`, {
    method,
    // Otherwise an object that was stored with a Content-Encoding would be unpacked on its way.
    headers: { ...request.headers, "accept-encoding": "identity" },
    body,
    redirect: "manual",
    signal: stop.signal,
  }).catch((error) => Promise.reject(error.cause ?? error));
  const answer = await unlessSilent(sending, (body?.length ?? 0) / SLOWEST_BYTES_PER_MS);
  reader = answer.body?.getReader();
  const watched = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const next = reader && await unlessSilent(reader.read());
      next?.value ? controller.enqueue(next.value) : controller.close();
    },
    cancel: (reason) => reader?.cancel(reason),
  });
  return { response: { statusCode: answer.status, headers: Object.fromEntries(answer.headers), body: watched } };
}
