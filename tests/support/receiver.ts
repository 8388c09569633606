/** A web service on loopback that logs what it was sent, and answers as a test tells it to. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  key: string;
  file: string;
  part: number;
  parts: number;
  size: number;
  sha256: string;
  /** Empty when the receiver keeps no bodies. */
  body: string;
  /** Undefined until it is answered, and for good if the receiver hung up. */
  status?: number;
}

/** Nothing means 200. "hang up" keeps the request in the log, and closes the connection without a word. */
export type Answer = void | number | "hang up" | { status: number; headers?: Record<string, string>; body?: string };
export type Respond = (request: Received) => Answer | Promise<Answer>;

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** `respond` sees each body even when `keepBodies` is false, and can be replaced at any time. */
export async function startReceiver(respond: Respond = () => {}, { keepBodies = true } = {}) {
  const server = createServer(async (request, response) => {
    const chunks = await Array.fromAsync<Buffer>(request).catch(() => undefined);
    if (!chunks) return; // the sender died before its last byte
    const bytes = Buffer.concat(chunks);
    const { method = "", url: path = "", headers } = request;
    const [part, parts] = String(headers["x-filehub-part"]).split("/").map(Number);
    const received: Received = {
      method,
      path,
      headers,
      key: String(headers["idempotency-key"]),
      file: decodeURIComponent(String(headers["x-filehub-file"])),
      part,
      parts,
      size: bytes.length,
      sha256: createHash("sha256").update(bytes).digest("hex"),
      body: bytes.toString(),
    };
    receiver.requests.push(received);
    const answer = await receiver.respond(received) ?? 200;
    if (!keepBodies) received.body = "";
    if (answer === "hang up") return request.socket.destroy();
    const reply = typeof answer === "number" ? { status: answer } : answer;
    received.status = reply.status;
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const { port } = server.address() as AddressInfo;
  const receiver = {
    port,
    url: `http://127.0.0.1:${port}/leads`,
    respond,
    /** Every complete request, in the order of arrival. */
    requests: [] as Received[],
    /** Those that were answered with a 2xx. */
    accepted: (): Received[] => receiver.requests.filter(({ status = 0 }) => status >= 200 && status < 300),
    async [Symbol.asyncDispose](): Promise<void> {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
  return receiver;
}

/** What a service that honours the keys would have kept. A repeat must have the same bytes. */
export function firstOfEachKey(requests: Received[]): Received[] {
  return Array.from(Map.groupBy(requests, ({ key }) => key).values(), (repeats) => {
    assert.equal(new Set(repeats.map(({ sha256 }) => sha256)).size, 1, "a repeat differs");
    return repeats[0];
  });
}
