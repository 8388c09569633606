import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import connect from "postgres";
import { intake } from "../../jobs/intake-poll.ts";
import { withOrderStore } from "../../lib/orders/store/transaction.ts";
import { playHistory } from "../suites/order-histories.ts";
import { orderLifeSuite } from "../suites/order-life.ts";
import { Hub } from "../support/hub.ts";
import { csvOf, openDesk, row } from "../support/order-desk.ts";
import { startPostgres } from "../support/services/postgres.ts";

const HISTORIES = Number(Deno.env.get("FILEHUB_HISTORIES") ?? 24);

Deno.test("an order's life, on PostgreSQL", async (t) => {
  await using postgres = await startPostgres();
  using hub = new Hub({ database: await postgres.createDatabase() });
  await using desk = await openDesk(hub);
  await orderLifeSuite(t, hub, desk);

  /** A worker whose one file is read as `documents` yields them. */
  const workerWith = (documents) =>
    desk.run({
      ...intake,
      claimSize: 1,
      async open(run, feed) {
        const { deliver } = await intake.open(run, feed);
        return {
          deliver: (file) =>
            deliver(Object.assign(file, {
              async eachDocument(read) {
                for await (const rows of documents(file)) {
                  await read({ name: file.name, content: { bytes: new TextEncoder().encode(csvOf(rows)) } });
                }
              },
            })),
        };
      },
    });

  await t.step("two files with the same orders in another sequence both get through", async () => {
    const halfway = { "x1.csv": Promise.withResolvers(), "x2.csv": Promise.withResolvers() };
    let readings = 0;
    async function* documents({ name }) {
      const [first, second] = name === "x1.csv" ? ["X1", "X2"] : ["X2", "X1"];
      readings++;
      yield [row(first)];
      halfway[name].resolve();
      await Promise.all(Object.values(halfway).map(({ promise }) => promise));
      yield [row(second)];
    }
    desk.upload("x1.csv", "1");
    const one = workerWith(documents);
    await halfway["x1.csv"].promise;
    desk.upload("x2.csv", "2");
    await Promise.all([one, workerWith(documents)]);
    assert.deepEqual([readings, await desk.book("X")], [3, ["X1 v1 open 2.00: 1 A", "X2 v1 open 2.00: 1 A"]]);
  });

  await t.step("a transaction outlasts the server's limit on idleness while it waits for its file", async () => {
    const sql = connect(hub.settings.database, { connection: { idle_in_transaction_session_timeout: 1000 } });
    const wait = async (transaction) => (await sleep(1500), await transaction`select`);
    await withOrderStore({ sql }, { feed: "acme" }, (_, transaction) => wait(transaction)).finally(() => sql.end());
  });

  await t.step("random histories end as in the model", async () => {
    for (let seed = 1; seed <= HISTORIES; seed++) await playHistory(hub, desk, seed);
  });
});
