/** A feed that is one address on a web server. There is nothing to move: its content tells whether it is new. */
import { basename } from "node:path/posix";
import { LocalCopy } from "../formats/local-copy.ts";
import { type OpenArrival, recordSeen, withdraw } from "../ledger/arrivals.ts";
import { isLatestContent } from "../ledger/left-files.ts";
import type { Run } from "../ledger/run.ts";
import { log } from "../log.ts";
import { bodyOf, urlOf } from "../servers/http.ts";
import type { Feed } from "../settings/feed.ts";
import type { ServerSettings } from "../settings/server.ts";
import { type Download, type Findings, type FinishedFile, NOTHING_FOUND, type Source } from "./source.ts";

export class UrlSource implements Source {
  private readonly url: URL;
  private readonly resources = new AsyncDisposableStack();
  private copy?: LocalCopy;

  constructor(private readonly feed: Feed, private readonly server: ServerSettings<"http">) {
    this.url = urlOf(server, feed.path);
  }

  async look({ database, signal }: Run, known: Map<string, OpenArrival>): Promise<Findings> {
    const { feed, url } = this;
    if (!this.resources.use(await database.tryLock(`url ${feed.name}`))) {
      log.info("Another worker is polling this feed", { feed: feed.name });
      return NOTHING_FOUND;
    }
    const body = upTo(feed.max_file_bytes, bodyOf(url, this.server.headers, signal));
    const copy = this.copy = this.resources.use(LocalCopy.of(body));
    await copy.done;
    if (await isLatestContent(database.sql, feed.name, copy.sha256)) {
      await withdraw(database.sql, [...known.values()]);
      log.info("The content has not changed", { feed: feed.name });
      return NOTHING_FOUND;
    }
    const file = { name: basename(url.pathname) || feed.name, size: copy.size, modifiedMs: 0, markers: [] };
    await recordSeen(database.sql, feed.name, [file]);
    return { ...NOTHING_FOUND, ready: [{ ...file, sha256: copy.sha256 }] };
  }

  open(): Download {
    return { copy: this.copy! };
  }

  finish(): Promise<Map<FinishedFile, unknown>> {
    return Promise.resolve(new Map());
  }

  original(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  /** The ledger's note of the retry is what makes the next poll take the same content again. */
  putBack(): Promise<boolean> {
    return Promise.resolve(true);
  }

  async check(): Promise<string> {
    for await (const _ of bodyOf(this.url, this.server.headers)) break;
    return `${this.url.origin}${this.url.pathname} answers`;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.resources.disposeAsync();
  }
}

/** Ends one byte past the limit. */
async function* upTo(limit: number, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let room = limit + 1;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, room);
    if ((room -= chunk.length) <= 0) return;
  }
}
