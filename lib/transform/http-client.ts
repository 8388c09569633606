/** Built on node:http because `fetch` copies every body twice, which costs a third more memory over a whole file. */

import { Buffer } from "node:buffer";
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { env } from "node:process";
import { finished } from "node:stream/promises";
import tls from "node:tls";

const QUOTED_BYTES = 1000;

export interface Question {
  method: string;
  headers: Record<string, string>;
  body?: Uint8Array;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  statusText: string;
  headers: IncomingHttpHeaders;
  /** The start of the body. */
  excerpt: string;
}

const AGENT_OPTIONS = { keepAlive: true, proxyEnv: env };
const httpAgent = new http.Agent(AGENT_OPTIONS);
let httpsAgent: https.Agent | undefined;

/** Follows no redirect. Once it has settled, the body is no longer in use. */
export async function ask(url: URL, { method, headers, body, timeoutSeconds, signal }: Question): Promise<Answer> {
  const request = open(url, { method, headers, signal });
  const { promise: answered, resolve, reject } = Promise.withResolvers<IncomingMessage>();
  const timer = setTimeout(() => request.destroy(new Error(`no answer in ${timeoutSeconds} s`)), timeoutSeconds * 1000);
  try {
    request.on("response", resolve).on("error", reject).end(body);
    const response = await answered;
    const { statusCode: status = 0, statusMessage: statusText = "" } = response;
    // A server may answer before it has read the body, and a success counts only once it has all been sent.
    if (isSuccess(status) && !request.writableFinished) await finished(request, { readable: false });
    return { status, statusText, headers: response.headers, excerpt: await excerptOf(response) };
  } finally {
    clearTimeout(timer);
    if (!request.writableFinished) request.destroy();
  }
}

function open(url: URL, options: http.RequestOptions): http.ClientRequest {
  if (url.protocol === "http:") return http.request(url, { ...options, agent: httpAgent });
  httpsAgent ??= new https.Agent({ ...AGENT_OPTIONS, secureContext: withDenoCert() });
  return https.request(url, { ...options, agent: httpsAgent });
}

/** Unlike `fetch`, node:tls overlooks $DENO_CERT whenever $NODE_EXTRA_CA_CERTS is set too. */
function withDenoCert(): tls.SecureContext | undefined {
  if (!env.DENO_CERT) return undefined;
  return tls.createSecureContext({ ca: [...tls.getCACertificates(), Deno.readTextFileSync(env.DENO_CERT)] });
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

async function excerptOf(response: IncomingMessage): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of response) {
      start = Buffer.concat([start, chunk]);
      if (start.length > QUOTED_BYTES) break;
    }
  } catch {
    // The status has said what matters.
  }
  return start.toString("utf8", 0, QUOTED_BYTES).trim();
}
