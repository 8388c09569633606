import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { denoArguments } from "../../lib/tasks.js";
import { startProxy } from "../support/proxy.ts";
import { run } from "../support/services/process.ts";
import { startFtpProxy, startSite } from "./support/site.ts";
import { ended, until } from "./support/trial.ts";
import { Leads, Orders } from "./support/workloads.ts";

/** About 2 MB, which is downloaded to disk. */
const LARGE = 50_000;

Deno.test("outages in mid-run", async (t) => {
  await using site = await startSite({ idleTimeoutSeconds: 2 });

  await t.step("PostgreSQL is restarted", async () => {
    await using proxy = await startProxy(site.sshPort, { roundTripMs: 40 });
    await using orders = new Orders(await site.sftp(proxy.port));
    orders.add(800);
    const job = orders.start();
    await until(() => orders.hub.list("processed").length > 0);
    await site.postgres.restart();
    await ended(job, [1]);
    await orders.finish();
  });

  for (const files of [1, 30]) {
    await t.step(`the answer to the commit of ${files} is lost`, async () => {
      await using proxy = await startProxy(site.postgres.port);
      await using orders = new Orders(await site.sftp());
      await ended(orders.start(), [0]);
      orders.hub.configure({
        database: orders.hub.settings.database.replace(`:${site.postgres.port}`, `:${proxy.port}`),
      });
      orders.add(files);
      const cut = proxy.cutWhen((chunk, direction) => direction === "toClient" && chunk.includes("COMMIT\0"));
      await Promise.all([cut, ended(orders.start(), [1])]);
      await orders.finish();
    });
  }

  for (const [what, sizes] of Object.entries({ "a large file": [LARGE], "small files": Array(60).fill(200) })) {
    await t.step(`SFTP is cut while it sends ${what}`, async () => {
      await using proxy = await startProxy(site.sshPort);
      await using orders = new Orders(await site.sftp(proxy.port));
      for (const size of sizes) orders.upload({ size });
      await Promise.all([proxy.cutAfter(200_000), ended(orders.start(), [0])]);
      await orders.finish();
    });
  }

  await t.step("SFTP is cut at one point after another, through to the archiving", async () => {
    await using proxy = await startProxy(site.sshPort);
    await using orders = new Orders(await site.sftp(proxy.port));
    for (let bytes = 4000; bytes <= 14_000; bytes += 2000) {
      orders.add(8);
      proxy.cutAfter(bytes);
      await ended(orders.start());
    }
    proxy.resume();
    await orders.finish();
  });

  for (const size of [100, LARGE]) {
    await t.step(`FTP ends a download of ${size} rows exactly at a row's end`, async () => {
      let length;
      await using proxy = await startFtpProxy(site.ftpPort, (transfer) => length && transfer.cutAfter(length));
      await using orders = new Orders(await site.ftp(proxy.port));
      length = orders.upload({ size }).indexOf("\n", 2000) + 1;
      const { json } = await ended(orders.start(), [1]);
      assert.deepEqual(json.files.map(({ outcome }) => outcome), ["failed"]);
      length = undefined;
      await orders.finish();
    });
  }

  await t.step("FTP drops the idle connection during each long transform", async () => {
    await using leads = await Leads.on(await site.ftp());
    leads.receiver.respond = ({ part }) => part === 1 ? sleep(3000) : undefined;
    leads.add(2);
    await ended(leads.start(), [0]);
    await leads.finish();
  });

  await t.step("the receiver stores a part and hangs up", async () => {
    await using leads = await Leads.on(await site.sftp());
    leads.receiver.respond = () => leads.receiver.requests.length % 5 === 0 ? "hang up" : 200;
    leads.add(2);
    await ended(leads.start());
    await leads.finish();
    assert.ok(leads.receiver.requests.length > leads.receiver.accepted().length);
  });

  for (const [server, kilobytes] of [["sftp", 500], ["ftp", 500], ["sftp", 3000]]) {
    await t.step(`the work disk is full after ${kilobytes} KB, on ${server}`, async () => {
      await using leads = await Leads.on(await site[server]());
      leads.upload({ size: 6000 });
      const { work, folder } = leads.hub;
      // The small disk exists only for the job, in a mount namespace of its own.
      const script = `mount -t tmpfs -o size=${kilobytes}k tmpfs "$TMPDIR" && exec "$@"`;
      const command = ["unshare", "--mount", "sh", "-c", script, "sh", Deno.execPath(), ...denoArguments("transform")];
      await assert.rejects(
        run(command, { cwd: folder, env: { TMPDIR: work } }),
        /ended with 1:[^]*File failed.*space/i,
      );
      await leads.finish();
    });
  }
});
