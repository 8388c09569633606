import { startProxy } from "../support/proxy.ts";
import { startKafka } from "../support/services/kafka.ts";
import { freePort, HOST } from "../support/services/process.ts";
import { startSite } from "./support/site.ts";
import { ended } from "./support/trial.ts";
import { Leads, Orders, Timesheets } from "./support/workloads.ts";
import { killRepeatedly } from "./support/kills.ts";
import { ChangingOrders } from "./support/changing-orders.ts";

const EMBEDDED = { database: "embedded:db" };

Deno.test("SIGKILL at random moments", async (t) => {
  await using site = await startSite();
  const proxyPort = freePort();
  await using kafka = await startKafka({ proxyPort });
  const trials = {
    "intake, SFTP and PostgreSQL": [async () => new Orders(await site.sftp()), 250],
    "intake with changes, SFTP and PostgreSQL": [async () => new ChangingOrders(await site.sftp()), 40],
    "transform, SFTP and PostgreSQL": [async () => Leads.on(await site.sftp()), 8],
    "timesheets, FTP and PostgreSQL": [async () => Timesheets.on(await site.ftp(), kafka), 12],
    "intake, embedded": [() => new Orders(EMBEDDED), 250],
    "transform, embedded": [() => Leads.on(EMBEDDED), 8],
    "timesheets, embedded": [() => Timesheets.on(EMBEDDED, kafka), 12],
  };
  for (const [name, [create, files]] of Object.entries(trials)) {
    await t.step(name, async () => {
      await using workload = await create();
      await killRepeatedly(workload, files);
    });
  }

  await t.step("Kafka stopped inside a transaction", async () => {
    await using timesheets = await Timesheets.on(await site.ftp(), kafka);
    await using proxy = await startProxy(kafka.ports.proxied, { port: proxyPort });
    timesheets.configure({ deliver: { brokers: [`${HOST}:${proxyPort}`], topic: timesheets.topic } });
    timesheets.add(6);
    // The rows of the third file have been sent, and their commit has not.
    let hasRows = false;
    const held = proxy.stallWhen((chunk, direction) =>
      (hasRows ||= chunk.includes("2000-01-04")) && direction === "toClient"
    );
    const job = timesheets.start();
    await held;
    await kafka.stop();
    proxy.cut();
    proxy.resume();
    await ended(job, [1]);
    await kafka.start();
    await timesheets.finish();
  });
});
