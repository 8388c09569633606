import assert from "node:assert/strict";
import { startProxy } from "../support/proxy.ts";
import { startKafka } from "../support/services/kafka.ts";
import { freePort, HOST } from "../support/services/process.ts";
import { startSite } from "./support/site.ts";
import { ended, randomNumbers, ROUNDS, SEED } from "./support/trial.ts";
import { Leads, Orders, Timesheets } from "./support/workloads.ts";

const EMBEDDED = { database: "embedded:db" };

/** Kills the job at moments spread over its work, until `ROUNDS` kills have struck a run that was under way. */
async function killRepeatedly(workload, files) {
  const moments = await randomNumbers(ROUNDS * 50);
  async function timeOfRun() {
    const start = Date.now();
    await ended(workload.start(), [0]);
    return Date.now() - start;
  }
  async function killBetween(earliest, latest) {
    assert.ok(moments.length > 0, "the kills keep missing the runs");
    const job = workload.start();
    const timer = setTimeout(() => job.child.kill("SIGKILL"), earliest + moments.pop() * (latest - earliest));
    await ended(job, [0, 137]).finally(() => clearTimeout(timer));
  }
  const struckRuns = async () =>
    (await workload.select("select id::text from filehub_runs where status <> 'succeeded'")).length;

  // The very first run makes the database's tables.
  await killBetween(0, 2000);
  await timeOfRun();
  const idle = await timeOfRun();
  workload.add(files);
  const busy = await timeOfRun();
  for (let left = ROUNDS; left > 0; left = ROUNDS - await struckRuns()) {
    while (left-- > 0) {
      workload.add(Math.max(1, files - workload.hub.list("in").filter((name) => name.endsWith(".dat")).length));
      await killBetween(idle * 0.8, Math.max(busy, idle * 1.5));
    }
  }
  await workload.finish();
  console.log(
    `Seed ${SEED}: ${await struckRuns()} runs killed, ${workload.uploads} files, ${workload.expected.length} records`,
  );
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
