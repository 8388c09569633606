import assert from "node:assert/strict";
import { ReconnectingServer } from "../../lib/servers/reconnecting.ts";

Deno.test("a listing gives each name once, and none that leads out of the folder", async () => {
  const listing = ["a.csv", "..", "../b.csv", "a.csv", "c.csv"].map((name) => ({ name }));
  const server = new ReconnectingServer("partners", "/", () => Promise.resolve({ list: () => listing }));
  assert.deepEqual(await server.list("/in"), [{ name: "a.csv" }, { name: "c.csv" }]);
});
