import { serverSuite } from "../suites/server.ts";
import { Hub } from "../support/hub.ts";

Deno.test("intake from a folder", async (t) => {
  using hub = new Hub();
  await serverSuite(t, hub);
});
