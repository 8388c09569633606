import { playHistory } from "../suites/order-histories.ts";
import { orderLifeSuite } from "../suites/order-life.ts";
import { Hub } from "../support/hub.ts";
import { openDesk } from "../support/order-desk.ts";

Deno.test("an order's life, on the embedded database", async (t) => {
  using hub = new Hub();
  await using desk = await openDesk(hub);
  await orderLifeSuite(t, hub, desk);
  await t.step("random histories end as in the model", async () => {
    for (const seed of [1, 72]) await playHistory(hub, desk, seed);
  });
});
