import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openDatabase } from "../../lib/database/database.ts";
import { recordEvents } from "../../lib/ledger/events.ts";
import { startReceiver } from "../support/receiver.ts";
import { startPostgres } from "../support/services/postgres.ts";
import { startServe } from "../web/support.ts";
import { ended, randomNumbers, ROUNDS, until } from "./support/trial.ts";
import { Orders } from "./support/workloads.ts";

Deno.test("events and acknowledgements", async (t) => {
  await using postgres = await startPostgres();
  await using receiver = await startReceiver(() => 503);
  await using orders = new Orders({ database: await postgres.createDatabase() });
  const { hub } = orders;
  orders.configure({ acknowledge: "/out" });
  await using serve = await startServe(hub);
  hub.configure({ notify: { erp: { on: ["order.stored"], deliver: { url: receiver.url } } } });

  const read = [];
  let cursor = "";
  async function readOn() {
    const { json: { events, next } } = await serve.request(`/events?after=${cursor}&limit=1000`);
    read.push(...events);
    cursor = next;
    return events;
  }

  await t.step("a reader misses no event whose transaction began first and ends last", async () => {
    await using database = await openDatabase(new URL(hub.settings.database));
    const late = (feed) => [{ type: "feed.late", data: { feed } }];
    await database.sql.begin(async (slow) => {
      await recordEvents(slow, "slow", late("slow"));
      await recordEvents(database.sql, "quick", late("quick"));
      assert.deepEqual((await readOn()).map(({ feed }) => feed), ["quick"]);
    });
    assert.deepEqual((await readOn()).map(({ feed }) => feed), ["slow"]);
  });

  await t.step("two workers that are killed, while the receiver comes and goes", async () => {
    const collected = [];
    function collect() {
      for (const name of hub.list("out").filter((name) => !name.startsWith("."))) {
        collected.push(name.split("-")[0]);
        rmSync(join(hub.drop, "out", name));
      }
    }
    let isOver = false;
    const partnerAndReader = (async () => {
      for (; !isOver; await sleep(20)) collect(), await readOn();
    })();
    const retryNow = () => orders.select("update filehub_notifiers set retry_at = null returning name");
    const runs = async () => Number((await orders.select("select count(*) from filehub_runs"))[0]);
    const moments = await randomNumbers(ROUNDS * 4);
    for (let round = 0; round < ROUNDS * 2; round++) {
      orders.add(140);
      // Thousands of its orders are inserted, with their events, before its last row rolls them back.
      const rows = Array.from({ length: 9000 }, (_, n) => `BACK-${n},2026-06-23,A,a,1,${n === 8999 ? "n/a" : 1}\n`);
      orders.put(`back${round}.dat`, `order_id,order_date,sku,description,qty,unit_price\n${rows.join("")}`, true, 60);
      orders.put(`back${round}.ok`, `back ${round}`, true, 0);
      receiver.respond = () => round % 2 === 0 ? "hang up" : 200;
      await retryNow();
      const before = await runs();
      const workers = [orders.start(), orders.start()];
      await until(async () => await runs() > before);
      await Promise.all(workers.map((worker) => ended(worker, [0, 137], moments.pop() * 1500)));
    }
    receiver.respond = () => 200;
    await orders.finish();
    await until(
      async () => (await retryNow(), /unsent_events{notify="erp"} 0/.test((await serve.request("/metrics")).text)),
    );
    isOver = true;
    await partnerAndReader;
    collect();
    while ((await readOn()).length > 0);

    const stored = (await orders.select("select order_id from orders")).sort();
    assert.deepEqual(read.filter(({ type }) => type === "order.stored").map(({ data }) => data.orderId).sort(), stored);
    assert.deepEqual(await orders.select("select sum(size) from filehub_outbox where type = 'order.stored'"), [
      `${stored.length}`,
    ]);
    const sent = new Map(
      receiver.accepted().map(({ headers, body }) => [headers["webhook-id"], JSON.parse(body).data.orderId]),
    );
    assert.deepEqual([...sent.values()].sort(), stored);
    const decided = (folder) =>
      hub.list(folder).filter((name) => name.endsWith(".dat")).map((name) => name.slice(0, -4));
    const rejected = read.filter(({ type }) => type === "file.rejected").map(({ data }) => data.name.slice(0, -4));
    assert.deepEqual(rejected.sort(), decided("errors").sort());
    assert.deepEqual(collected.sort(), [...decided("processed"), ...decided("errors")].sort());
    const [killed] = await orders.select("select count(*) from filehub_runs where status = 'failed'");
    assert.ok(killed > 0, "no kill struck a run");
    console.log(`${killed} runs killed, ${stored.length} orders, ${receiver.requests.length} requests`);
  });
});
