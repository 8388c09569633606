import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Hub } from "../support/hub.ts";
import { day, everyoneOn, outboxNames, outboxRows, paid, sheet, timesheets } from "../timesheets/support.ts";

Deno.test("kills in mid-delivery repeat and lose nothing, though the reader takes each file at once", async () => {
  using hub = new Hub(timesheets(20));
  const dates = Array.from({ length: 60 }, (_, number) => day(number));
  const taken = [];
  let interruptions = 0;
  function take() {
    taken.push(...outboxRows(hub));
    for (const name of outboxNames(hub)) if (name.endsWith(".jsonl")) Deno.removeSync(`${hub.folder}/outbox/${name}`);
  }
  for (let round = 0; round < 3; round++) {
    for (const date of dates.slice(round * 20, round * 20 + 20)) hub.upload(`in/${date}.csv`, sheet(20, date));
    const { killIfRunning, finished } = hub.start("timesheets");
    let hasEnded = false;
    finished.then(() => hasEnded = true);
    while (!hasEnded && outboxRows(hub).length === 0) await sleep(1);
    killIfRunning();
    await finished;
    if (hub.list("in").length > 0) interruptions++;
    take();
  }
  assert(interruptions > 0, "every run ended before it could be killed");
  assert.equal((await hub.job("timesheets")).code, 0);
  take();
  assert.deepEqual(paid(taken), everyoneOn(20, dates));
  assert.deepEqual([hub.list("processed").length, hub.list("quarantine"), outboxNames(hub)], [60, [], []]);
});
