/** A feed that is one address on a web server. There is nothing to archive: its content tells whether it is new. */
import { basename } from "node:path/posix";
import { log } from "../log.ts";
import { bodyOf, urlOf } from "../servers/http.ts";
import type { ServerSettings } from "../settings/server.ts";
import { claim, openArrivals, recordSightings, withdraw } from "../ledger/arrivals.ts";
import { claimUnarchived, close, decidedFiles } from "./decided.ts";
import { deliverFiles } from "./deliver.ts";
import { tooLarge } from "./fetch.ts";
import { LocalCopy } from "./local-copy.ts";
import type { Poll } from "./poll.ts";

export async function pollUrl(poll: Poll, server: ServerSettings<"http">): Promise<void> {
  const { run, feed } = poll;
  const { sql } = run.database;
  await using lock = await run.database.tryLock(`feed ${feed.name}`);
  if (!lock) return log.info("Another worker is polling this feed", { feed: feed.name });
  await close(poll, await decidedFiles(run, await claimUnarchived(poll)));

  const url = urlOf(server, feed.path);
  await using copy = new LocalCopy();
  const body = upTo(feed.max_file_bytes, bodyOf(url, server.headers, run.signal));
  await copy.save((path) => Deno.writeFile(path, ReadableStream.from(body)));
  if (await isUnchanged(poll, copy.sha256)) {
    await withdraw(sql, [...(await openArrivals(sql, feed.name)).values()]);
    return log.info("The content has not changed", { feed: feed.name });
  }

  const file = { name: basename(url.pathname) || feed.name, size: copy.size, modifiedMs: 0, markers: [] };
  await recordSightings(sql, feed.name, [file]);
  const claimed = (await claim(run, feed.name, [file])).get(file.name);
  if (!claimed) return;
  await deliverFiles(poll, [{ ...claimed, copy, error: copy.size > feed.max_file_bytes && tooLarge(feed) }]);
  await close(poll, await decidedFiles(run, [claimed.id]));
}

/** Ends one byte past the limit. */
async function* upTo(limit: number, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let room = limit + 1;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, room);
    if ((room -= chunk.length) <= 0) return;
  }
}

/** Whether this is what was last delivered, or what was rejected since and not retried. */
async function isUnchanged({ run, feed }: Poll, sha256: string): Promise<boolean> {
  const { count } = await run.database.sql`
    select from (
      (select * from filehub_arrivals where feed = ${feed.name} and outcome = 'processed' order by id desc limit 1)
      union all
      (select * from filehub_arrivals where feed = ${feed.name} and outcome in ('processed', 'rejected') order by id desc limit 1)
    ) latest
    where sha256 = ${sha256} and retried_at is null`;
  return count > 0;
}
