import assert from "node:assert/strict";
import { chmodSync, mkdirSync } from "node:fs";
import { startProxy } from "../support/proxy.ts";
import { startSite } from "./support/site.ts";
import { ended } from "./support/trial.ts";
import { Leads, Orders } from "./support/workloads.ts";

function setReadOnly({ hub }, isReadOnly) {
  mkdirSync(`${hub.drop}/processed`, { recursive: true });
  chmodSync(`${hub.drop}/processed`, isReadOnly ? 0o555 : 0o755);
}

Deno.test("archive trouble", async (t) => {
  await using site = await startSite();

  // OpenSSH refuses a rename onto a taken name, and vsftpd overwrites.
  for (const server of ["sftp", "ftp"]) {
    await t.step(`${server}: one name is reused daily, with the same size and time`, async () => {
      await using orders = new Orders(await site[server]());
      for (const isBad of [false, true, false, true, false]) {
        orders.upload({ name: "daily", isBad });
        Deno.utimeSync(`${orders.hub.drop}/in/daily.dat`, 1e9, 1e9);
        await ended(orders.start(), [0]);
      }
      await orders.finish();
    });

    await t.step(`${server}: the archive is read-only for three runs, and a file is replaced meanwhile`, async () => {
      await using leads = await Leads.on(await site[server]());
      leads.add(2);
      setReadOnly(leads, true);
      for (const round of [1, 2, 3]) {
        const { json } = await ended(leads.start(), [1]);
        assert.deepEqual(json.files.map(({ outcome }) => outcome), ["failed", "failed"]);
        if (round === 2) leads.upload({ name: "1" });
      }
      setReadOnly(leads, false);
      // The first marker was overwritten where it lay.
      leads.archives.processed.splice(1, 1);
      await leads.finish();
      assert.equal(leads.receiver.requests.length, 18);
    });

    await t.step(`${server}: a file is replaced after its delivery and before its move`, async () => {
      await using leads = await Leads.on(await site[server]());
      leads.configure({ marker: undefined });
      // Both uploads have one size, and may well have one time.
      leads.upload({ name: "same", age: 0 });
      leads.receiver.respond = () =>
        void (leads.receiver.requests.length === 6 && leads.upload({ name: "same", age: 0 }));
      await ended(leads.start(), [0]);
      await leads.finish();
      assert.equal(leads.receiver.requests.length, 12);
    });
  }

  await t.step("a file is replaced in the very moment of its move", async () => {
    await using proxy = await startProxy(site.ftpPort);
    await using orders = new Orders(await site.ftp(proxy.port));
    orders.configure({ marker: undefined });
    orders.upload({ name: "same" });
    const moving = proxy.stallWhen((chunk) => chunk.includes("RNFR"));
    const job = orders.start();
    await moving;
    orders.upload({ name: "same", size: 5 });
    proxy.resume();
    await ended(job, [0]);
    await orders.finish();
  });

  await t.step("a marker that several files share moves with the last of them", async () => {
    await using orders = new Orders(await site.sftp());
    orders.configure({ marker: undefined });
    for (let count = 0; count < 250; count++) orders.upload();
    orders.upload({ name: "late", age: 0 });
    orders.configure({ marker: "READY", min_age: 3600 });
    orders.put("READY", "", false, 0);
    await ended(orders.start(), [0]);
    assert.deepEqual(orders.hub.list("in"), ["READY", "late.dat"]);
    orders.configure({ min_age: 0 });
    await orders.finish();
  });
});
