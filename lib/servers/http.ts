import { reasonOf } from "../errors.ts";
import type { ServerSettings } from "../settings/server.ts";

/** An export is often made while its request waits, so this is longer than for a file server. */
const SILENCE_MS = 120_000;
const MAX_REDIRECTS = 5;

/** A feed's `path`, which may have a query, under the server's URL. */
export function urlOf(server: ServerSettings<"http">, path: string): URL {
  if (path === "") return server.url;
  const url = new URL(server.url);
  const [pathname, query] = path.split(/\?(.*)/);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${pathname.replace(/^\//, "")}`;
  url.search = [url.search.slice(1), query].filter(Boolean).join("&");
  return url;
}

/** The body of a GET, as it arrives. Anything but a complete 200 is an error. */
export async function* bodyOf(url: URL, headers: HeadersInit, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const silence = new AbortController();
  const startTimer = (): ReturnType<typeof setTimeout> =>
    setTimeout(() => silence.abort(new Error(`the server was silent for ${SILENCE_MS / 1000} s`)), SILENCE_MS);
  let timer = startTimer();
  try {
    const response = await get(url, headers, AbortSignal.any([silence.signal, ...(signal ? [signal] : [])]));
    if (response.status !== 200) throw new Error(`the server answered ${response.status} ${response.statusText}`);
    for await (const chunk of response.body!) {
      clearTimeout(timer);
      timer = startTimer();
      yield chunk;
    }
  } catch (cause) {
    const reason = reasonOf(cause).replaceAll(url.href, url.origin);
    throw new Error(`Cannot download ${url.origin}${url.pathname}: ${reason}`, { cause });
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

/** Follows redirects by hand, because `fetch` would show headers such as an API key to any other host. */
async function get(url: URL, headers: HeadersInit, signal: AbortSignal): Promise<Response> {
  let target = url;
  for (let redirects = 0;; redirects++) {
    const response = await fetch(target, {
      headers: target.origin === url.origin ? headers : {},
      redirect: "manual",
      signal,
    });
    const location = response.status >= 300 && response.headers.get("location");
    if (!location || redirects === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    target = new URL(location, target);
    if (target.protocol !== "https:" && target.protocol !== url.protocol) {
      throw new Error(`the server redirected to a ${target.protocol} address, which is not followed`);
    }
  }
}
