import assert from "node:assert/strict";
import { startProxy } from "../support/proxy.ts";
import { startSite } from "./support/site.ts";
import { ended, until } from "./support/trial.ts";
import { Leads, Orders } from "./support/workloads.ts";

const GRACE_MS = 20_000;

async function terminate(job) {
  job.child.kill("SIGTERM");
  const { json } = await ended(job, [1], GRACE_MS);
  assert.match(json.errors.at(-1).reason, /SIGTERM/);
}

Deno.test("signals and crashes", async (t) => {
  await using site = await startSite();

  await t.step("SIGTERM among many files takes no more", async () => {
    await using proxy = await startProxy(site.sshPort, { roundTripMs: 60 });
    await using orders = new Orders(await site.sftp(proxy.port));
    orders.add(1000);
    const job = orders.start();
    await until(() => orders.hub.list("processed").length > 0);
    await terminate(job);
    assert.ok(orders.hub.list("in").length > 0);
    assert.deepEqual(await orders.select("select status from filehub_runs"), ["failed"]);
    await orders.finish();
  });

  await t.step("SIGTERM inside a long transaction rolls it back", async () => {
    await using proxy = await startProxy(site.postgres.port);
    await using orders = new Orders(await site.folder());
    orders.hub.configure({
      database: orders.hub.settings.database.replace(`:${site.postgres.port}`, `:${proxy.port}`),
    });
    orders.upload({ size: 60_000 });
    const storing = proxy.stallWhen((chunk) => chunk.includes("SKU-1"));
    const job = orders.start();
    await storing;
    const terminated = terminate(job);
    proxy.resume();
    await terminated;
    assert.deepEqual(await orders.delivered(), []);
    await orders.finish();
  });

  await t.step("SIGTERM while a download is stalled", async () => {
    await using proxy = await startProxy(site.sshPort);
    await using orders = new Orders(await site.sftp(proxy.port));
    orders.upload({ size: 50_000 });
    const downloading = proxy.stallAfter(200_000);
    const job = orders.start();
    await downloading;
    await terminate(job);
    proxy.resume();
    await orders.finish();
  });

  await t.step("SIGTERM while the receiver keeps a part waiting", async () => {
    await using leads = await Leads.on(await site.sftp());
    leads.add(2);
    const never = Promise.withResolvers();
    leads.receiver.respond = () => leads.receiver.requests.length === 3 ? never.promise : 200;
    const job = leads.start();
    await until(() => leads.receiver.requests.length === 3);
    await terminate(job);
    await leads.finish();
  });

  await t.step("a file that crashes the process every time blocks no other", async () => {
    await using orders = new Orders(await site.sftp());
    const { mapper } = orders.feed;
    const crashing = `import mapper from ${JSON.stringify(mapper)};
      const sku = (row) => row.text("order_id") === "O1" ? Deno.exit(137) : row.text("sku");
      export default { ...mapper, fields: { ...mapper.fields, sku } };`;
    orders.configure({ mapper: orders.hub.write("crashing.ts", crashing) });
    orders.upload({ age: 1e7 });
    orders.add(20);
    for (const _ of [1, 2, 3, 4]) await ended(orders.start(), [137]);
    assert.deepEqual(orders.hub.list("in"), ["1.dat", "1.ok"]);
    orders.add(5);
    await ended(orders.start(), [137]);
    assert.deepEqual(orders.hub.list("in"), ["1.dat", "1.ok"]);
    orders.configure({ mapper });
    await orders.finish();
  });
});
