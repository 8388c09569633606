import assert from "node:assert/strict";
import { ended, randomNumbers, ROUNDS, SEED } from "./trial.ts";

/** Kills the job at moments spread over its work, until `ROUNDS` kills have struck a run that was under way. */
export async function killRepeatedly(workload, files) {
  const moments = await randomNumbers(ROUNDS * 50);
  async function timeOfRun() {
    const start = Date.now();
    await ended(workload.start(), [0]);
    return Date.now() - start;
  }
  async function killBetween(earliest, latest) {
    assert.ok(moments.length > 0, "the kills keep missing the runs");
    await ended(workload.start(), [0, 137], earliest + moments.pop() * (latest - earliest));
  }
  const struckRuns = async () =>
    (await workload.select("select id::text from filehub_runs where status <> 'succeeded'")).length;

  // The very first run makes the database's tables.
  await killBetween(0, 2000);
  await timeOfRun();
  const idle = await timeOfRun();
  await workload.add(files);
  const busy = await timeOfRun();
  for (let left = ROUNDS; left > 0; left = ROUNDS - await struckRuns()) {
    while (left-- > 0) {
      await workload.add(Math.max(1, files - await workload.untaken()));
      await killBetween(idle * 0.8, Math.max(busy, idle * 1.5));
    }
  }
  await workload.finish();
  console.log(
    `Seed ${SEED}: ${await struckRuns()} runs killed, ${workload.uploads} files, ${workload.expected.length} records`,
  );
}
