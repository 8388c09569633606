import { databaseSuite } from "../suites/database.ts";
import { Hub } from "../support/hub.ts";

Deno.test("intake on the embedded database", async (t) => {
  using hub = new Hub();
  await databaseSuite(t, hub);
});
