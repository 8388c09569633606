/**
 * Tells a partner what became of each file, once. The answer is written under a temporary name, noted in the ledger,
 * and then renamed. So after a crash, a temporary file that is gone shows that the answer went, even if the partner has
 * collected it since.
 */
import { Buffer } from "node:buffer";
import { basename, dirname, join, parse } from "node:path/posix";
import pMap from "p-map";
import { safeStem } from "../file-names.ts";
import { answerTo, canBeAnswered, controlNumbersFor } from "../formats/edi/answers.ts";
import { valueOf } from "../formats/edi/standard.ts";
import {
  controlNumbers,
  type DueAcknowledgement,
  dueAcknowledgements,
  recordAcknowledged,
  recordOwedUnread,
  recordWritten,
} from "../ledger/acknowledgements.ts";
import type { Run } from "../ledger/run.ts";
import { type Server, TEMPORARY_PREFIX } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import { tryWriting } from "../sources/archive-files.ts";
import { Sources } from "../sources/sources.ts";
import type { Settings } from "../settings/settings.ts";

const BATCH_SIZE = 100;
const CONCURRENCY = 8;

export async function sendAcknowledgements(run: Run, feed: Feed, folder: string): Promise<void> {
  const { database, settings, signal } = run;
  const nextDue = (limit: number): Promise<DueAcknowledgement[]> => dueAcknowledgements(database.sql, feed.name, limit);
  await recordOwedUnread(run, feed.name);
  // A worker that finds the lock taken leaves its files to the holder, who therefore looks again after letting go.
  while (!signal.aborted && (await nextDue(1)).length > 0) {
    await using lock = await database.tryLock(`acknowledge ${feed.name}`);
    if (!lock) return;
    await using sources = new Sources(settings);
    const server = sources.server(feed.server);
    await server.makeFolder(folder);
    for (let due; !signal.aborted && (due = await nextDue(BATCH_SIZE)).length > 0;) {
      await send(run, server, folder, due);
    }
  }
}

/** For `doctor`. */
export async function checkFolder(settings: Settings, feed: Feed, folder: string): Promise<string> {
  await using sources = new Sources(settings);
  await tryWriting(sources.server(feed.server), folder);
  return `${folder} is writable`;
}

async function send(
  { database: { sql }, signal }: Run,
  server: Server,
  folder: string,
  due: DueAcknowledgement[],
): Promise<void> {
  const fresh = due.filter(({ path }) => !path);
  const needed = fresh.flatMap(({ interchanges }) => interchanges).reduce(
    (sum, one) => sum + controlNumbersFor(one),
    0,
  );
  const numbers = (await controlNumbers(sql, needed)).values();
  const written = await pMap(fresh, async (file) => {
    const { ending, bytes } = answerFor(file, () => numbers.next().value!);
    const path = join("/", folder, `${safeStem(parse(file.name).name)}-${file.id}.${ending}`);
    await server.write(temporaryOf(path), { bytes });
    return { id: file.id, path };
  }, { concurrency: CONCURRENCY });
  signal.throwIfAborted();
  await recordWritten(sql, written);
  await pMap(due, async ({ id, path: earlier }) => {
    if (earlier && !await server.stat(temporaryOf(earlier))) return;
    const path = earlier ?? written.find((file) => file.id === id)!.path;
    await server.rename(temporaryOf(path), path);
  }, { concurrency: CONCURRENCY });
  await recordAcknowledged(sql, due.map(({ id }) => id));
}

function temporaryOf(path: string): string {
  return join(dirname(path), `${TEMPORARY_PREFIX}${basename(path)}.part`);
}

function answerFor(file: DueAcknowledgement, nextNumber: () => number): { ending: string; bytes: Buffer<ArrayBuffer> } {
  const answerable = file.interchanges.filter(canBeAnswered);
  if (answerable.length === 0) return { ending: "receipt.txt", bytes: Buffer.from(receiptFor(file)) };
  const [first] = answerable;
  const outcome = file.outcome === "rejected" ? "rejected" : file.report ? "acceptedWithErrors" : "accepted";
  const text = answerable.map((interchange) => answerTo(interchange, { outcome, time: new Date(), nextNumber })).join(
    "",
  );
  const bytes = Buffer.from(text, valueOf(first, 1) === "UNOC" ? "latin1" : "utf8");
  return { ending: first.values[0] === "ISA" ? "997" : "contrl", bytes };
}

/** A rejection's `reason` may hold a note for operators, so the receipt quotes its report. */
function receiptFor({ name, outcome, reason, report, sha256, decidedAt }: DueAcknowledgement): string {
  return [
    outcome === "rejected" ? `${name} was rejected.` : `${name} was accepted: ${reason}`,
    `Time: ${decidedAt.toISOString()}`,
    ...(sha256 ? [`SHA-256: ${sha256}`] : []),
    ...(report ? ["", report] : []),
    "",
  ].join("\n");
}
