import assert from "node:assert/strict";
import { startProxy } from "../support/proxy.ts";
import { startSite } from "./support/site.ts";
import { ended, until } from "./support/trial.ts";
import { Leads, Orders } from "./support/workloads.ts";

const FILES = 2000;

Deno.test("several workers on one feed", async (t) => {
  await using site = await startSite();

  await t.step("four share 2,000 files, while one is killed and one is frozen", async () => {
    // A distant server, so that no worker is done before the others have started.
    await using proxy = await startProxy(site.sshPort, { roundTripMs: 60 });
    await using orders = new Orders(await site.sftp(proxy.port));
    await ended(orders.start(), [0]);
    orders.add(FILES);
    const [killed, frozen, ...others] = [1, 2, 3, 4].map(() => orders.start());
    await until(async () =>
      (await orders.select("select count(distinct claimed_by) from filehub_arrivals"))[0] === "4"
    );
    frozen.child.kill("SIGSTOP");
    killed.child.kill("SIGKILL");
    const results = await Promise.all(others.map((worker) => ended(worker, [0]))).finally(() =>
      frozen.child.kill("SIGCONT")
    );
    results.push(await ended(frozen, [0]));
    await killed.finished;

    const decided = results.map(({ json }) => json.files.filter(({ outcome }) => outcome !== "waiting"));
    for (const files of decided) assert.ok(files.length > 0, "a worker got no share");
    const names = decided.flat().map(({ name }) => name);
    assert.equal(new Set(names).size, names.length, "two workers reported one file");
    for (const { outcome, reason } of decided.flat()) {
      assert.ok(outcome === "processed" || /"n\/a"/.test(reason), reason);
    }
    await orders.finish();
  });

  await t.step("three post each part once", async () => {
    await using leads = await Leads.on(await site.sftp());
    leads.add(30);
    await Promise.all([1, 2, 3].map(() => ended(leads.start(), [0])));
    await leads.finish();
    assert.equal(new Set(leads.receiver.requests.map(({ key }) => key)).size, leads.receiver.requests.length);
  });

  await t.step("one that is frozen and loses its claims adds nothing when it wakes", async () => {
    await using leads = await Leads.on(await site.sftp());
    leads.add(3);
    const frozen = leads.start();
    leads.receiver.respond = () => void (leads.receiver.requests.length === 2 && frozen.child.kill("SIGSTOP"));
    await until(() => leads.receiver.requests.length === 2);
    await leads.select(
      "select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = 'filehub'",
    );
    await ended(leads.start(), [0]).finally(() => frozen.child.kill("SIGCONT"));
    await ended(frozen, [1]);
    await leads.finish();
  });
});
