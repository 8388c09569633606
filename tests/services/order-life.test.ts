import { playHistory } from "../suites/order-histories.ts";
import { orderLifeSuite } from "../suites/order-life.ts";
import { Hub } from "../support/hub.ts";
import { openDesk } from "../support/order-desk.ts";
import { startPostgres } from "../support/services/postgres.ts";

const HISTORIES = Number(Deno.env.get("FILEHUB_HISTORIES") ?? 24);

Deno.test("an order's life, on PostgreSQL", async (t) => {
  await using postgres = await startPostgres();
  using hub = new Hub({ database: await postgres.createDatabase() });
  await using desk = await openDesk(hub);
  await orderLifeSuite(t, hub, desk);
  await t.step("random histories end as in the model", async () => {
    for (let seed = 1; seed <= HISTORIES; seed++) await playHistory(hub, desk, seed);
  });
});
