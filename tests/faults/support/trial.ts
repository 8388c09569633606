/** The suite's flags, and ways to wait for a moment in a job's run. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import * as fc from "fast-check";

const { values } = parseArgs({
  args: Deno.args,
  options: { seed: { type: "string", default: "1" }, rounds: { type: "string", default: "4" } },
});

export const SEED = Number(values.seed);
export const ROUNDS = Number(values.rounds);

/** Far past any time-out of the product's: a run that is still going by then hangs. */
const HANG_MS = 150_000;

/** Numbers from 0 to 1, the same for the same seed. */
export async function randomNumbers(count) {
  return Array.from(await fc.sample(fc.noBias(fc.nat(1e6)), { seed: SEED, numRuns: count }), (number) => number / 1e6);
}

export async function until(condition) {
  const deadline = Date.now() + HANG_MS;
  while (!await condition()) {
    assert.ok(Date.now() < deadline, `Never happened: ${condition}`);
    await sleep(2);
  }
}

/** The result of a started job, which must end with one of the exit codes. At the deadline it is killed. */
export async function ended({ killIfRunning, finished }, codes = [0, 1], deadlineMs = HANG_MS) {
  const timer = setTimeout(killIfRunning, deadlineMs);
  const result = await finished.finally(() => clearTimeout(timer));
  assert.ok(codes.includes(result.code), `Exit code ${result.code}:\n${result.stderr.slice(-3000)}`);
  return result;
}
