/** The routes that act on one file. Each action is recorded in the file's history, with who took it. */
import { type Context, type Handler, Hono } from "hono";
import type { Database } from "../database/database.ts";
import { chunksOf } from "../formats/content.ts";
import type { LocalCopy } from "../formats/local-copy.ts";
import type { FileDetails } from "../ledger/files.ts";
import { dismissProblems, recordAction } from "../ledger/problems.ts";
import { storedFile } from "../ledger/retries.ts";
import { originalOf } from "../pipeline/original.ts";
import { addFile, retryFile, setAside } from "../pipeline/retry.ts";
import { Refused } from "../sources/source.ts";
import { approveCorrections } from "../timesheets/approval.ts";
import { fileAt, type Hub } from "./hub.ts";
import { actorOf, found, isBrowser } from "./request.ts";
import { acceptChanges } from "../orders/accept.ts";
import { asDownload, uploadedBytes, uploadLimit } from "./transfers.ts";

export function fileActions(hub: Hub): Hono {
  const { settings, ledger, userHeader } = hub;

  /** `act` returns what to tell a program. `done` is the line for the history. */
  function action(
    done: string | undefined,
    act: (file: FileDetails, database: Database, c: Context) => Promise<object>,
  ): Handler {
    return async (c: Context): Promise<Response> => {
      const [database, file] = [await ledger.open(), await fileAt(c, hub)];
      const { id, feed, name } = file;
      const result = await act(file, database, c);
      if (done) await recordAction(database.sql, id, done, actorOf(c, userHeader));
      return isBrowser(c) ? c.redirect(`/files/${id}`, 303) : c.json({ id, feed, name, ...result });
    };
  }

  const retry = action("Retried", async ({ id }, database) => {
    await retryFile(settings, database, id);
    return { retried: true };
  });

  const accept = action("Changes accepted", async ({ id }, database) => {
    await acceptChanges(settings, database, id);
    return { accepted: true };
  });

  const approve = action("Corrections approved", async ({ id, name, isOpenProblem }, database) => {
    if (!isOpenProblem || !await approveCorrections(database.sql, id)) {
      throw new Refused(`${name} has no corrections that wait`);
    }
    await retryFile(settings, database, id);
    return { approved: true };
  });

  const reject = action("Set aside", async ({ feed, name, decidedAt }, database) => {
    // Its name may by now be that of another upload.
    if (decidedAt) throw new Refused(`${name} has its outcome already`);
    await setAside(settings, database, feed, name);
    return { rejected: true };
  });

  const dismiss = action(undefined, async ({ id, feed, name }, { sql }, c) => {
    const count = await dismissProblems(sql, { feed, firstId: id, lastId: id }, actorOf(c, userHeader));
    if (count === 0) throw new Refused(`${name} is not an open problem`);
    return { dismissed: true };
  });

  const upload = action(
    "Corrected file uploaded",
    async ({ id, feed, name, isOpenProblem, closedAt }, database, c) => {
      if (!isOpenProblem || !closedAt) throw new Refused(`${name} is in no state to be replaced`);
      const bytes = await uploadedBytes(c);
      return { newId: await addFile(database, feed, name, { bytes }, await storedFile(database.sql, id)) };
    },
  );

  return new Hono()
    .post("/files/:id/retry", retry)
    .post("/files/:id/accept", accept)
    .post("/files/:id/approve", approve)
    .post("/files/:id/reject", reject)
    .post("/files/:id/dismiss", dismiss)
    .post("/files/:id/upload", uploadLimit, upload)
    .get("/files/:id/content", async (c) => {
      const { file, copy } = await originalOf(settings, (await ledger.open()).sql, (await fileAt(c, hub)).id);
      return c.body(streamOf(copy), 200, { ...asDownload(file.name), "Content-Length": String(copy.size) });
    })
    .get("/files/:id/report", async (c) => {
      const { name, report } = await fileAt(c, hub);
      return c.body(`${found(report ?? undefined, "report")}\n`, 200, asDownload(`${name}.report.txt`));
    });
}

/** The copy is disposed of when the stream ends, however that happens. The pipe starts the generator, as it must. */
function streamOf(copy: LocalCopy): ReadableStream<Uint8Array> {
  return ReadableStream.from(async function* (): AsyncGenerator<Uint8Array> {
    using _ = copy;
    yield* chunksOf(await copy.content);
  }()).pipeThrough(new TransformStream());
}
