/** Each of these waits out a time-out of the product's, so they wait side by side. */
import { startProxy } from "../support/proxy.ts";
import { startFtpProxy, startSite } from "./support/site.ts";
import { ended } from "./support/trial.ts";
import { Orders } from "./support/workloads.ts";

async function sftp(site) {
  await using proxy = await startProxy(site.sshPort);
  await using orders = new Orders(await site.sftp(proxy.port));
  orders.upload({ size: 50_000 });
  orders.add(5);
  await Promise.all([proxy.stallAfter(200_000), ended(orders.start(), [1])]);
  proxy.cut();
  proxy.resume();
  await orders.finish();
}

async function ftp(site) {
  let stalls = true;
  await using proxy = await startFtpProxy(site.ftpPort, (transfer) => stalls && transfer.stallAfter(100));
  await using orders = new Orders(await site.ftp(proxy.port));
  orders.add(5);
  await ended(orders.start(), [1]);
  stalls = false;
  await orders.finish();
}

async function postgresql(site) {
  await using proxy = await startProxy(site.postgres.port);
  await using orders = new Orders(await site.sftp());
  orders.hub.configure({ database: orders.hub.settings.database.replace(`:${site.postgres.port}`, `:${proxy.port}`) });
  orders.add(5);
  await Promise.all([proxy.stallWhen((chunk) => chunk.includes("SKU-1")), ended(orders.start(), [1])]);
  proxy.cut();
  proxy.resume();
  await orders.finish();
}

Deno.test("a server that falls silent in mid-run", async (t) => {
  await using site = await startSite();
  const sideBySide = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };
  await Promise.all(
    [sftp, ftp, postgresql].map((trial) => t.step({ name: trial.name, fn: () => trial(site), ...sideBySide })),
  );
});
