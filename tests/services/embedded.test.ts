import assert from "node:assert/strict";
import { greenfield, Hub } from "../support/hub.ts";

Deno.test("the embedded database works in a deep folder, and is vacuumed once a day", async () => {
  const folder = `${"deep/".repeat(30)}db`;
  using hub = new Hub({ database: `embedded:${folder}`, intake: { greenfield } });
  const isAnalysed = async () => (await hub.query("select from pg_stats where tablename = 'filehub_runs'")).length > 0;
  await hub.job("intake");
  assert.equal(await isAnalysed(), false);
  Deno.utimeSync(`${hub.folder}/${folder}.locks/vacuumed`, 1e9, 1e9);
  assert.equal((await hub.job("intake")).code, 0);
  assert.equal(await isAnalysed(), true);
});
