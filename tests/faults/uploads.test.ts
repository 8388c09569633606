import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { appendFileSync, mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startProxy } from "../support/proxy.ts";
import { run } from "../support/services/process.ts";
import { startSite } from "./support/site.ts";
import { ended } from "./support/trial.ts";
import { Orders } from "./support/workloads.ts";

const HOUR = 3600;

async function outcomesOf(job) {
  return (await ended(job, [0])).json.files.map(({ outcome, reason }) => `${outcome}: ${reason}`).sort();
}

Deno.test("uploads and clocks", async (t) => {
  await using site = await startSite();

  await t.step("a file grows during its download", async () => {
    await using proxy = await startProxy(site.sshPort);
    await using orders = new Orders(await site.sftp(proxy.port));
    const content = orders.upload({ size: 50_000 });
    orders.hub.upload("in/1.dat", content.slice(0, content.indexOf("\n", 1_500_000) + 1), HOUR);
    const downloading = proxy.stallAfter(200_000);
    const job = orders.start();
    await downloading;
    orders.hub.upload("in/1.dat", content, HOUR);
    proxy.resume();
    assert.match((await outcomesOf(job)).join(), /^waiting: It changed while/);
    await orders.finish();
  });

  await t.step("a clock an hour ahead delays a file by min_age and no more", async () => {
    await using orders = new Orders(await site.sftp());
    orders.configure({ marker: undefined, min_age: 2 });
    orders.upload({ age: -HOUR });
    assert.match((await outcomesOf(orders.start())).join(), /^waiting: .*min_age/);
    await sleep(2000);
    await orders.finish();
  });

  await t.step("a clock an hour behind does not release a file that is still being written", async () => {
    await using orders = new Orders(await site.sftp());
    orders.configure({ marker: undefined, min_age: 30 });
    const rows = orders.upload({ size: 5000 }).split(/(?<=\n)/);
    const path = `${orders.hub.drop}/in/1.dat`;
    const write = (
      text,
    ) => (appendFileSync(path, text), utimesSync(path, Date.now() / 1000 - HOUR, Date.now() / 1000 - HOUR));
    orders.hub.upload("in/1.dat", rows.splice(0, 2).join(""), HOUR);
    const writer = setInterval(() => write(rows.shift()), 100);
    assert.match((await outcomesOf(orders.start()).finally(() => clearInterval(writer))).join(), /^waiting/);
    write(rows.join(""));
    await orders.finish();
  });

  for (const server of ["folder", "sftp", "ftp"]) {
    await t.step(`${server}: a name that is not UTF-8, a link and a folder hold up no file`, async () => {
      await using orders = new Orders(await site[server]());
      orders.configure({ marker: undefined });
      const incoming = `${orders.hub.drop}/in`;
      await run(["sh", "-c", String.raw`touch "$(printf 'M\374ller.dat')"`], { cwd: incoming });
      symlinkSync("../processed/1.dat", `${incoming}/link.dat`);
      mkdirSync(`${incoming}/folder.dat`);
      orders.add(1);
      assert.match(
        (await outcomesOf(orders.start())).join("\n"),
        /^processed.*\nwaiting: It is a link.*\nwaiting: .*not UTF-8.*$/,
      );
      await run(["sh", "-c", "rm M*"], { cwd: incoming });
      await orders.finish({ staying: ["folder.dat", "link.dat"] });
    });
  }

  await t.step("50,000 entries in the folder", async () => {
    await using orders = new Orders(await site.sftp());
    const staying = Array.from({ length: 50_000 }, (_, n) => n % 2 ? `unmarked-${n}.dat` : `other-${n}.txt`).sort();
    for (const name of staying) Deno.writeFileSync(`${orders.hub.drop}/in/${name}`, Buffer.alloc(0));
    orders.add(10);
    await orders.finish({ staying });
  });
});
