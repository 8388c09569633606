/** The routes that act on one file. Each action is recorded in the file's history, with who took it. */
import { type Context, Hono } from "hono";
import { type FileDetails, filesById } from "../ledger/files.ts";
import { dismissProblems, recordAction } from "../ledger/problems.ts";
import { retryFile } from "../pipeline/retry.ts";
import type { Hub } from "./hub.ts";
import { actorOf, found, idOf, isBrowser, rowId } from "./request.ts";
import { Refused } from "../sources/source.ts";

export function fileActions({ settings, ledger, userHeader }: Hub): Hono {
  async function fileOf(c: Context): Promise<FileDetails> {
    return found((await filesById((await ledger.open()).sql, [idOf(c, rowId, "file")]))[0], "file");
  }

  function answer(c: Context, { id, feed, name }: FileDetails, done: object): Response {
    return isBrowser(c) ? c.redirect(`/files/${id}`, 303) : c.json({ id, feed, name, ...done });
  }

  return new Hono()
    .post("/files/:id/retry", async (c) => {
      const [database, file] = [await ledger.open(), await fileOf(c)];
      await retryFile(settings, database, file.id);
      await recordAction(database.sql, file.id, "Retried", actorOf(c, userHeader));
      return answer(c, file, { retried: true });
    })
    .post("/files/:id/dismiss", async (c) => {
      const [{ sql }, file] = [await ledger.open(), await fileOf(c)];
      const only = { feed: file.feed, firstId: file.id, lastId: file.id };
      if (!await dismissProblems(sql, only, actorOf(c, userHeader))) {
        throw new Refused(`${file.name} is not an open problem`);
      }
      return answer(c, file, { dismissed: true });
    });
}
