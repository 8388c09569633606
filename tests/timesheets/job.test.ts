import assert from "node:assert/strict";
import { fixture, Hub } from "../support/hub.ts";
import { day, everyoneOn, outboxNames, outboxRows, paid, sheet, strangers, timesheets } from "./support.ts";

Deno.test("the samples give one .jsonl file and two quarantined files", async () => {
  using hub = new Hub(timesheets(5));
  const [invalid, good, short] = ["invalid-contractor.csv", "timesheets-2024-01-15.csv", "wrong-count.csv"];
  for (const name of [invalid, good, short]) hub.upload(`in/${name}`, fixture(`timesheets/${name}`));
  const { code, outcomes } = await hub.job("timesheets");
  assert.deepEqual([code, outcomes], [0, { [invalid]: "rejected", [good]: "processed", [short]: "rejected" }]);
  assert.deepEqual(outboxNames(hub), ["timesheets-2024-01-15.1.jsonl"]);
  assert.deepEqual(outboxRows(hub).map((row) => row.hours_worked), [8, 7.5, 8, 6, 8.5]);
  assert.deepEqual(hub.list("processed"), [good]);
  assert.match(hub.download(`quarantine/${invalid}.error.txt`), /20% of the rows[^]*CTR-999/);
});

Deno.test("a file sent again", async (test) => {
  using hub = new Hub(timesheets(20));
  async function send(name, content) {
    const before = outboxRows(hub).length;
    hub.upload(`in/${name}`, content);
    const { files: [file] } = await hub.job("timesheets");
    return { ...file, added: outboxRows(hub).length - before };
  }
  async function assertQuarantined(content, reason) {
    const file = await send("again.csv", content);
    assert.deepEqual([file.outcome, file.added], ["rejected", 0]);
    assert.match(file.reason, reason);
  }

  await test.step("the first copy reports whom it left out", async () => {
    assert.equal((await send("a.csv", sheet(20, day(0), strangers(1)))).added, 19);
    const [{ reason, report }] = await hub.query("select reason, report from filehub_arrivals");
    assert.equal(reason, "19 rows published, 1 withheld, 1 absent");
    assert.match(report, /Withheld rows:\n {2}"X-0", line 2.*\n\nOn the roster, with no row:\n {2}CTR-001$/);
    assert(hub.download(`processed/${hub.list("processed")[1]}`).includes(report));
  });

  await test.step("with other hours in one row, it holds back its new row too", () =>
    assertQuarantined(sheet(20, day(0), { 5: `CTR-006,${day(0)},9,SITE-A` }), /"9" differs from the 8 hours.*a\.csv/));

  await test.step("with a row moved to another site, it is not paid twice", () =>
    assertQuarantined(sheet(20, day(0), { 5: `CTR-006,${day(0)},8,SITE-B` }), /"SITE-B" replaces the 8 hours/));

  await test.step("corrected, it releases only the withheld row", async () => {
    assert.equal((await send("a.csv", sheet(20))).added, 1);
    assert.deepEqual(paid(outboxRows(hub)), everyoneOn(20, [day(0)]));
  });

  await test.step("saved in another way, it has nothing new", () =>
    assertQuarantined(sheet(20, "1 Jan 2024").replaceAll(",8,SITE-A", ",8.00,site-a"), /^Nothing new/));

  await test.step("with second_reports, a separate file adds a second site, but not past 24 hours", async () => {
    hub.configure(timesheets(20, { second_reports: true }));
    const site = 'B, "é" {\\}';
    const rows = sheet(20, day(0), [`CTR-001,${day(0)},16.5,SITE-A`]);
    const content = rows.replaceAll("SITE-A", `"${site.replaceAll('"', '""')}"`);
    assert.equal((await send("b.csv", content)).added, 19);
    assert.equal(outboxRows(hub).at(-1).site_code, site);
    assert.match(hub.download(`processed/${hub.list("processed").at(-1)}`), /"CTR-001".*add up to 24.5/);
  });

  await test.step("a new name for the feed, or a new destination, forgets nothing", async () => {
    hub.configure({ timesheets: { renamed: timesheets(20).timesheets.timetrack } });
    await assertQuarantined(sheet(20), /^Nothing new/);
    hub.configure(timesheets(20, { deliver: { folder: "elsewhere" } }));
    await assertQuarantined(sheet(20), /^Nothing new/);
  });

  await test.step("with other hours, it is published once an operator has approved it", async () => {
    hub.configure(timesheets(20));
    await assertQuarantined(sheet(20, day(0), [`CTR-001,${day(0)},6,SITE-A`]), /"6" differs/);
    const { stdout } = await hub.run("approve", "--feed", "timetrack", "again.csv");
    assert.match(stdout, /"6" differs from the 8 hours of CTR-001/);
    assert.deepEqual((await hub.job("timesheets")).outcomes, { "again.csv": "processed" });
    assert.deepEqual(outboxRows(hub).filter((row) => row.revision === 2).map((row) => row.hours_worked), [6]);
  });

  await test.step("under its dated name, with its date put right, it is not paid twice", async () => {
    await send(`${day(31)}.csv`, sheet(20, day(30)));
    const { added, reason } = await send(`${day(31)}.csv`, sheet(20, day(31)));
    assert.equal(added, 0);
    assert.match(reason, /"2024-02-01" replaces the 8 hours/);
    assert.equal((await send(`${day(31)}_v2.csv`, sheet(20, day(32)))).added, 0);
  });

  await test.step("as a correction, it is new work only if there is a quarantined file to correct", async () => {
    await send("week 9.csv", "not a timesheet");
    assert.equal((await send("week 9 corrected.csv", sheet(20, day(60)))).added, 20);
    await hub.query("update filehub_arrivals set decided_at = decided_at - interval '30 days'");
    for (const _ of [1, 2]) assert.equal((await send("week 9 amended.csv", sheet(20, day(61)))).added, 0);
  });

  await test.step("with last year's dates under this year's name, it is quarantined", async () => {
    const today = new Date().toISOString().slice(0, 10);
    const { reason } = await send(`hours-${today}.csv`, sheet(20, today.replace(/\d+/, (year) => year - 4)));
    assert.match(reason, /year/);
  });
});
