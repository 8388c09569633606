import { setTimeout as sleep } from "node:timers/promises";
import { startProxy } from "../support/proxy.ts";
import { startKafka } from "../support/services/kafka.ts";
import { freePort, HOST } from "../support/services/process.ts";
import { startSite } from "./support/site.ts";
import { ended, randomNumbers, ROUNDS, SEED } from "./support/trial.ts";
import { Leads, Orders, Timesheets } from "./support/workloads.ts";

const EMBEDDED = { database: "embedded:db" };

/** Kills the job until `ROUNDS` kills have found it alive, at moments spread over its work. */
async function killRepeatedly(workload, files) {
  const timeOfRun = async () => {
    const start = Date.now();
    await ended(workload.start(), [0]);
    return Date.now() - start;
  };
  const killAfter = async (delay) => {
    const job = workload.start();
    await Promise.race([job.finished, sleep(delay).then(() => job.child.kill("SIGKILL"))]);
    return (await ended(job, [0, 137])).code !== 0;
  };
  const moments = randomNumbers(ROUNDS * 20);
  // The very first run makes the database's tables.
  await killAfter(moments.pop() * 2000);
  await timeOfRun();
  const idle = await timeOfRun();
  workload.add(files);
  const busy = await timeOfRun();
  const earliest = Math.min(idle, busy) * 0.6;
  for (let kills = 0; kills < ROUNDS;) {
    workload.add(Math.max(1, files - workload.hub.list("in").filter((name) => name.endsWith(".dat")).length));
    if (await killAfter(earliest + moments.pop() * (busy - earliest))) kills++;
  }
  await workload.finish();
  console.log(`${ROUNDS} kills with seed ${SEED}: ${workload.uploads} files, ${workload.expected.length} records`);
}

Deno.test("SIGKILL at random moments", async (t) => {
  await using site = await startSite();
  const proxyPort = freePort();
  await using kafka = await startKafka({ proxyPort });
  const trials = {
    "intake, SFTP and PostgreSQL": [async () => new Orders(await site.sftp()), 250],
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
