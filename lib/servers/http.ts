import { reasonOf } from "../errors.ts";
import { HttpClient } from "../http/client.ts";
import type { ServerSettings } from "../settings/server.ts";

/** An export is often made while its request waits, so this is longer than for a file server. */
const SILENCE_SECONDS = 120;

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
export async function* bodyOf(
  url: URL,
  headers: Record<string, string>,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  try {
    const client = new HttpClient({ url, headers }, { resolve: (path) => path });
    using answer = await client.request({ method: "GET", url, timeoutSeconds: SILENCE_SECONDS, signal });
    if (answer.status !== 200) throw await answer.failure();
    yield* answer.chunks();
  } catch (cause) {
    throw new Error(`Cannot download ${url.origin}${url.pathname}: ${reasonOf(cause)}`, { cause });
  }
}
