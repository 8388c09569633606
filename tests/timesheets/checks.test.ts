import assert from "node:assert/strict";
import { Rejection, SettingsError } from "../../lib/errors.ts";
import { fixture, Hub } from "../support/hub.ts";
import { contractors, day, doctor, HEADER, sheet, strangers, timesheets } from "./support.ts";

async function preview(content, count, keys = {}, roster = "") {
  using hub = new Hub(timesheets(count, keys));
  hub.write("roster.csv", roster);
  return await hub.preview("timetrack", content, "file.csv");
}

const rejected =
  (pattern) => (error) => (assert(error instanceof Rejection), assert.match(error.report, pattern), true);

Deno.test("the good sample gives five rows", async () => {
  const { rows, withheld, absent } = await preview(fixture("timesheets/timesheets-2024-01-15.csv"), 5);
  assert.deepEqual(rows[1], { contractor_id: "CTR-002", date: "2024-01-15", hours_worked: 7.5, site_code: "SITE-B" });
  assert.deepEqual([rows.length, withheld, absent], [5, [], []]);
});

Deno.test("the faulty samples are rejected with their cause", async () => {
  const invalid = /^20% of the rows are invalid[^]*line 3, column contractor_id: "CTR-999" is not on the roster/;
  await assert.rejects(preview(fixture("timesheets/invalid-contractor.csv"), 5), rejected(invalid));
  await assert.rejects(preview(fixture("timesheets/wrong-count.csv"), 5), rejected(/2 rows, 5 expected[^]*CTR-005/));
});

Deno.test("the threshold itself passes, and one row more does not", async () => {
  for (const [count, invalid, percent] of [[20, 1, 5], [150, 7, 5], [1000, 7, 0.7], [100, 29, 29], [10, 0, 0]]) {
    const keys = { max_invalid_percent: percent };
    const { rows } = await preview(sheet(count, day(0), strangers(invalid)), count, keys);
    assert.equal(rows.length, count - invalid);
    await assert.rejects(preview(sheet(count, day(0), strangers(invalid + 1)), count, keys), rejected(/are invalid/));
  }
});

Deno.test("a file with no valid row, no row or far too many is rejected", async () => {
  await assert.rejects(preview(sheet(2, "never"), 2, { max_invalid_percent: 100 }), rejected(/No row is valid/));
  await assert.rejects(preview(HEADER, 2), rejected(/0 rows, 2 expected/));
  await assert.rejects(preview(sheet(500), 2), rejected(/500 rows, 2 expected/));
  await assert.rejects(preview("contractor_id,date\n", 2), rejected(/hours_worked, site_code/));
});

Deno.test("each kind of invalid row is withheld, with its reason", async () => {
  const cases = [
    [["ctr-001,2024-01-01,8,A"], /not on the roster/],
    [["Total,,792,"], /totals row/],
    [["CTR-001,2024-02-30,8,A"], /not a day in the calendar/],
    [["CTR-001,03/04/2024,8,A"], /set date_order/],
    [["CTR-001,2024-01-01,,A"], /is empty/],
    [["CTR-001,2024-01-01,8h,A"], /not a number/],
    [["CTR-001,2024-01-01,7:75,A"], /not a length of time/],
    [['CTR-001,2024-01-01,"7,500",A'], /set decimal_mark/],
    [["CTR-001,2024-01-01,7,5,A"], /5 cells for 4 headings/],
    [["CTR-001,2024-01-01,-1,A"], /not from 0 to 24/],
    [["CTR-001,2024-01-01,24.01,A"], /not from 0 to 24/],
    [["CTR-001,2024-01-01,8, "], /site_code: is empty/],
    [[`CTR-001,2024-01-01,8,${"A".repeat(201)}`], /longer than 200/],
    [["CTR-001,2024-01-01,8,A", "CTR-001,1 Jan 2024,4,a"], /same contractor, date and site as line [23]/],
    [["CTR-001,2024-01-01,12,A", "CTR-001,2024-01-01,12.5,B"], /add up to 24.5/],
  ];
  for (const [changes, reason] of cases) {
    const { rows, withheld } = await preview(sheet(100, day(0), changes), 100);
    assert.deepEqual([rows.length, withheld.length], [100 - changes.length, changes.length], changes[0]);
    for (const { problems } of withheld) assert.match(problems.join(), reason);
  }
});

Deno.test("a contractor may have 100 sites on a day, and no more", async () => {
  const sites = (count) => sheet(count, day(0), Array.from({ length: count }, (_, n) => `CTR-001,${day(0)},0.1,S${n}`));
  assert.equal((await preview(sites(100), 100)).rows.length, 100);
  await assert.rejects(preview(sites(101), 101), rejected(/more than 100 sites/));
});

Deno.test("0 hours, 24 hours and a day that adds up to exactly 24 are valid", async () => {
  const split = ["8.1,A", "8.2,B", "7.7,C"].map((rest) => `CTR-001,2024-01-01,${rest}`);
  const { rows, absent } = await preview(
    sheet(5, day(0), [...split, "CTR-004,2024-01-01,-0,A", "CTR-005,2024-01-01,24,A"]),
    5,
  );
  assert.deepEqual(rows.map((row) => row.hours_worked), [8.1, 8.2, 7.7, 0, 24]);
  assert.deepEqual(absent, ["CTR-002", "CTR-003"]);
});

Deno.test("date_order and decimal_mark settle what is ambiguous", async () => {
  const file = "Contractor ID;Date;Hours Worked;Site Code\r\nCTR-001;03/04/2024;7,125;007\r\n";
  const { rows } = await preview(file, 1, { date_order: "DMY", decimal_mark: "," });
  assert.deepEqual(rows, [{ contractor_id: "CTR-001", date: "2024-04-03", hours_worked: 7.125, site_code: "007" }]);
  await assert.rejects(preview(file, 1), rejected(/date_order[^]*decimal_mark/));
});

Deno.test("a roster file is read as people save it, and a faulty one blames no timesheet", async () => {
  const keys = { roster: "roster.csv" };
  const { rows } = await preview(sheet(2), 2, keys, `\uFEFFName;Contractor ID\r\nA;${contractors(2).join("\r\nB;")}`);
  assert.equal(rows.length, 2);
  for (const roster of ["", "contractor_id\n", "id\nCTR-001\n", "name,contractor_id\nA,\n"]) {
    await assert.rejects(preview(sheet(2), 2, keys, roster), SettingsError);
  }
  await assert.rejects(preview(sheet(2), 2, { roster: "missing.csv" }), /timesheets.timetrack.roster cannot be read/);
});

Deno.test("the check for doctor tries the roster and the folder", async () => {
  using hub = new Hub(timesheets(3));
  const check = () => doctor(hub);
  assert.match(await check(), /^3 contractors on the roster; .*outbox is writable$/);
  await Deno.remove(`${hub.folder}/outbox`);
  hub.write("outbox", "a file in the folder's place");
  await assert.rejects(check);
});
