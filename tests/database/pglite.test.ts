/** What we rely on inside PGlite, so that an upgrade which changes it fails here, by name. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cpSync, fstatSync, globSync, statSync } from "node:fs";
import { protocol } from "@electric-sql/pglite";
import { openDurably } from "../../lib/database/durable-pglite.ts";
import { template } from "../support/database-keeper.ts";
import { scratchFolder } from "../support/services/process.ts";

Deno.test("PGlite", async (t) => {
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "pglite");
  cpSync(await template(), folder, { recursive: true });
  const synced = [];
  const pglite = await openDurably(folder, (descriptor) => synced.push(fstatSync(descriptor).ino));
  stack.defer(() => pglite.close());
  const { serialize } = protocol;
  const answerTo = (message) => pglite.execProtocolRawSync(message);
  const statusAfter = (message) => Buffer.from(answerTo(message)).toString("latin1").split("Z\0\0\0\x05").at(-1);

  await t.step("a commit reaches our fsync before it is answered", () => {
    answerTo(serialize.query("begin; create table written (n integer)"));
    synced.length = 0;
    answerTo(serialize.query("commit"));
    assert.ok(globSync(`${folder}/pg_wal/0*`).some((log) => synced.includes(statSync(log).ino)));
  });

  await t.step("each client's start-up message is answered, on the one session", () => {
    for (const user of ["postgres", "postgres"]) assert.equal(statusAfter(serialize.startup({ user })), "I");
  });

  await t.step("an answer ends by saying whether a transaction is open, which ends a client's turn", () => {
    const statements = ["begin", "select 1 / 0", "rollback"];
    assert.deepEqual(statements.map((text) => statusAfter(serialize.query(text))), ["T", "E", "I"]);
  });

  await t.step("an answer stays as it is while it waits to be written", () => {
    const first = answerTo(serialize.query("select 'first'"));
    answerTo(serialize.query("select 'other'"));
    assert.ok(Buffer.from(first).includes("first"));
  });
});
