import assert from "node:assert/strict";
import { greenfield, Hub } from "../support/hub.ts";
import { greenfieldOrder } from "../support/orders.ts";
import { startReceiver } from "../support/receiver.ts";

Deno.test("retention removes what is old, but nothing that is open or guards against a repeat", async () => {
  let content = greenfieldOrder("WEB-1");
  await using web = await startReceiver(() => ({ status: 200, body: content }));
  await using down = await startReceiver(() => 503);
  using hub = new Hub({
    intake: {
      left: { ...greenfield, after: "leave", archive: { server: "partners", path: "/vault" } },
      web: { server: "web", path: "/orders.csv", mapper: greenfield.mapper },
    },
    notify: { down: { on: ["file.rejected"], deliver: { url: down.url } } },
  });
  hub.configure({ servers: { ...hub.settings.servers, web: { url: `http://127.0.0.1:${web.port}` } } });
  const column = async (statement) => (await hub.query(statement)).map((row) => Object.values(row)[0]);
  for (const n of [1, 2]) hub.upload(`in/GF_${n}.csv`, greenfieldOrder(`GF-${n}`), 9000 - n);
  await hub.job("intake");
  content = greenfieldOrder("WEB-2");
  hub.upload("in/GF_3.csv", "not,an\norder,file\n", 8000);
  hub.upload("in/GF_4.csv", greenfieldOrder("GF-4"), 7000);
  await hub.job("intake");
  await hub.query(`
    with files as (update filehub_arrivals set closed_at = closed_at - interval '500 days'),
      events as (update filehub_outbox set created_at = created_at - interval '500 days'),
      idle as (
        insert into filehub_runs (id, job, status, started_at, finished_at, result)
        values (gen_random_uuid(), 'intake', 'succeeded', now() - interval '2 days', now(), '{"files": [{"outcome": "waiting"}]}')
      )
    update filehub_runs set started_at = started_at - interval '500 days'`);

  await hub.job("intake");
  assert.deepEqual(await column("select count(*)::int from filehub_runs"), [3], "by default only the idle run goes");
  assert.equal(hub.list("vault").length, 5);

  hub.configure({ retention: { days: 400 } });
  await hub.job("intake");
  assert.deepEqual(await column("select name from filehub_arrivals order by name"), [
    "GF_3.csv",
    "GF_4.csv",
    "orders.csv",
  ]);
  assert.deepEqual(hub.list("vault"), ["GF_3.csv", "GF_3.csv.error.txt", "GF_4.csv"]);
  assert.deepEqual(await column("select count(*)::int from filehub_runs"), [2]);
  const events = await column("select coalesce(data ->> 'name', data ->> 'orderId') from filehub_events(0)");
  assert.deepEqual(events.filter((name) => ["GF-1", "WEB-1", "GF_3.csv"].includes(name)), ["GF_3.csv"]);
  assert.deepEqual((await hub.job("intake")).files, []);
  assert.deepEqual(await column("select count(*)::int from orders"), [5]);
});
