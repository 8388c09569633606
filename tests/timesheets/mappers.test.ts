import assert from "node:assert/strict";
import { SettingsError } from "../../lib/errors.ts";
import { today } from "../../lib/text.ts";
import { addDays } from "../../lib/timesheets/days.ts";
import { Hub } from "../support/hub.ts";
import { workbook } from "../support/workbook.ts";
import { HEADER, timesheets } from "./support.ts";

/** Each valid row as "A 2024-01-01 8 X", and each withheld one as its problems. `mapper` is source text. */
async function preview(mapper, lines, keys = {}) {
  const loose = { roster: ["A", "B"], expected_count: { min: 1, max: 20 }, max_invalid_percent: 100 };
  using hub = new Hub(timesheets(0, { ...loose, ...mapper && { mapper: "mapper.ts" }, ...keys }));
  if (mapper) hub.write("mapper.ts", `export default { format: "csv", ${mapper} };`);
  const { rows, withheld } = await hub.preview("timetrack", `${lines.join("\n")}\n`);
  return [...rows.map((row) => Object.values(row).join(" ")), ...withheld.map(({ problems }) => problems.join())];
}

const SHIFTS =
  'fields: { contractorId: "Who", date: "Day", site: "Site", start: "In", end: "Out", breakMinutes: "Break" }';
const shifts = (lines, keys) => preview(SHIFTS, ["Who,Day,Site,In,Out,Break", ...lines], keys);

Deno.test("hours may be decimals, h:mm or h:mm:ss, and are rounded to four places", async () => {
  const hours = ["7:30", "08:15:00", "0:00:01", "7.33335", "24:00"];
  const rows = await preview("", [HEADER, ...hours.map((text, index) => `A,2024-01-0${index + 1},${text},X`)]);
  assert.deepEqual(rows.map((row) => row.split(" ")[2]), ["7.5", "8.25", "0.0003", "7.3334", "24"]);
});

Deno.test("a shift's hours are the time that passed, less the break", async () => {
  const cases = [
    ["2024-01-01,X,9:00,17:30,30", 8],
    ["2024-01-01,X,9:00 AM,5:30 p.m.,0:45", 7.75],
    ["2024-01-01,X,12:00 AM,12 PM,", 12],
    ["2024-01-01,X,0900,1700,", 8],
    ["2024-01-01,X,16:00,24:00,", 8],
    ["2024-01-01,X,22:00,06:00,", 8],
    ["2024-01-01,X,10pm,6am,", 8],
    ["2024-03-30,X,22:00,06:00,", 7],
    ["2024-10-26,X,22:00,06:00,", 9],
    ["2024-10-26,X,22:00,02:30+01:00,", 5.5],
    ["2024-10-26,X,2024-10-26 22:00:00,2024-10-27 06:00:00,", 9],
    ["2024-10-26,X,2024-10-26T22:00:00Z,2024-10-27T06:00:00.000Z,", 8],
    ["2024-10-26,X,22:00,02:30,", /came twice or not at all/],
    ["2024-03-30,X,22:00,02:30,", /came twice or not at all/],
    ["2024-01-01,X,9:00,5:00,", /write AM or PM/],
    ["2024-01-01,X,1:00,5:00 PM,", /write AM or PM/],
    ["2024-01-01,X,9:00,9:00,", /0 hours or 24/],
    ["2024-01-01,X,9.50,17:00,", /not a time of day/],
    ["2024-01-01,X,0.375,17:00,", /column In/],
    ["2024-01-01,X,9:00,,", /needs a time of day/],
    ["2024-01-01,X,9:00,10:00,61", /not from 0 to the length of the shift/],
    ["2024-01-01,X,9:00,2024-01-02 10:00,", /more than 24 hours after/],
  ];
  for (const [line, expected] of cases) {
    const other = `B,${line.slice(0, 10)},X,9:00,10:00,`;
    const result = (await shifts([other, `A,${line}`], { timezone: "Europe/Berlin" }))[1];
    if (expected instanceof RegExp) assert.match(result, expected, line);
    else assert.equal(result, `A ${line.slice(0, 10)} ${expected} X`, line);
  }
});

Deno.test("different shifts are added exactly; overlaps and repeats are invalid, with the rest of their row", async () => {
  const at = (...times) => times.map((time) => `A,2024-01-01,X,${time},`);
  assert.deepEqual(await shifts(at("9:00,9:20", "9:20,9:40", "13:00,13:20")), ["A 2024-01-01 1 X"]);
  for (
    const lines of [
      at("9:00,12:00", "11:00,13:00", "14:00,15:00"),
      at("9:00,12:00", "9:00,12:00"),
      at("9:00,12:00", "x,y"),
    ]
  ) {
    const [valid, ...withheld] = await shifts(["B,2024-01-01,X,9:00,10:00,", ...lines]);
    assert.deepEqual([valid, withheld.length], ["B 2024-01-01 1 X", lines.length]);
    for (const problem of withheld) assert.match(problem, /overlaps the shift in line|which is invalid|not a time/);
  }
  const overnight = ["B,2024-01-01,X,9:00,10:00,", "A,2024-01-01,X,22:00,6:00,", "A,2024-01-02,Y,5:00,7:00,"];
  assert.match((await shifts(overnight)).join(), /line 3: overlaps the shift in line 4.*line 4: overlaps/);
});

Deno.test("rows without times are added only if the mapper calls them entries", async () => {
  const fields = 'fields: { contractorId: "Who", date: { value: "2024-01-01" }, site: { value: "X" }, hours: "Time" }';
  const lines = ["Who,Time", "B,1", "A,0:20", "A,0:20", "A,0:20"];
  assert.deepEqual(await preview(`entries: true, ${fields}`, lines), ["B 2024-01-01 1 X", "A 2024-01-01 1 X"]);
  assert.match((await preview(fields, lines))[1], /same contractor, date and site/);
});

Deno.test("a row for each contractor and a column for each day", async () => {
  const expected = [
    "A 2024-01-01 8 X",
    "A 2024-01-03 7.5 X",
    "B 2024-01-02 4 X",
    'line 3, column Wed: "sick" is not a number',
  ];
  const named = 'days: { Mon: 0, Tue: 1, Wed: 2 }, fields: { contractorId: "Who", date: "Week", site: "Site" }';
  const week = ["Who,Week,Site,Mon,Tue,Wed,Total", "A,2024-01-01,X,8,,7:30,15.5", "B,2024-01-01,X,,4,sick,4"];
  assert.deepEqual(await preview(named, week, { expected_count: 2 }), expected);
  const dated = 'days: "dated", fields: { contractorId: "Who", site: "Site" }';
  const headed = (days) => [week[0].replace("Mon,Tue,Wed", days), ...week.slice(1)];
  assert.deepEqual(
    (await preview(dated, headed("2024-01-01,Tue 2 Jan 2024,2024-01-03"))).slice(0, 3),
    expected.slice(0, 3),
  );
  await assert.rejects(preview(dated, headed("2024-01-01,02/01/2024,2024-01-03")), /"02\/01\/2024" could be/);
  await assert.rejects(preview(dated, headed("2024-01-01,2-Jan,2024-01-03")), /"2-Jan"/);
  const withSaturday = (hours) => preview(named, ["Who,Week,Site,Mon,Tue,Wed,Saturday", `A,2024-01-01,X,8,,,${hours}`]);
  assert.deepEqual(await withSaturday("0:00"), expected.slice(0, 1));
  await assert.rejects(withSaturday(4), /column Saturday: "4" is under a day that the mapper's days do not list/);
});

Deno.test("JSON and XML are read through the same mapper", async () => {
  const fields = 'fields: { contractorId: "../id", date: "on", site: "site", hours: "hours" }';
  const json = '{"staff":[{"id":"A","days":[{"on":"2024-01-01","site":"X","hours":7.50}]}]}';
  assert.deepEqual(await preview(`format: "json", rows: "/staff/days", ${fields}`, [json]), ["A 2024-01-01 7.5 X"]);
  const xml = "<staff><id>A</id><days><on>2024-01-01</on><site>X</site><hours>7:30</hours></days></staff>";
  assert.deepEqual(await preview(`format: "xml", rows: "/staff/days", ${fields}`, [xml]), ["A 2024-01-01 7.5 X"]);
});

Deno.test("a date far ahead, far from the rest or too old is invalid", async () => {
  const ago = (days) => addDays(today("UTC"), -days);
  const last = async (dates, keys) =>
    (await preview("", [HEADER, ...dates.map((date) => `A,${date},8,X`)], keys)).at(-1);
  assert.equal(await last([ago(0), ago(-7)]), `A ${ago(-7)} 8 X`);
  assert.match(await last([ago(0), ago(-9)]), /more than 7 days ahead/);
  assert.match(await last([ago(0), ago(1), ago(365)]), /days from the rest of the file/);
  assert.equal(await last([ago(0), ago(31), ago(62), ago(93)]), `A ${ago(93)} 8 X`);
  assert.match(await last([ago(0), ago(12)], { max_age_days: 10 }), /more than 10 days ago \(max_age_days\)/);
  for (const date of ["2062-01-15", "1926-01-15"]) await assert.rejects(last([date]), /No row is valid/);
});

Deno.test("a count outside its range is quarantined, and the report says what to do", async () => {
  await assert.rejects(
    preview("", [HEADER, "A,2024-01-01,8,X"], { expected_count: { min: 2, max: 5 } }),
    ({ report }) => /^The file has 1 row, 2 to 5 expected[^]*\nVendor: .*\nOperator: /.test(report),
  );
});

Deno.test("a mapper that lacks a field is a fault of the settings", async () => {
  for (
    const fields of ['date: "d"', 'hours: "h"', 'date: "d", start: "s"', 'date: "d", hours: "h", breakMinutes: "b"']
  ) {
    await assert.rejects(preview(`fields: { contractorId: "c", site: "s", ${fields} }`, ["c,s,d,h,b"]), SettingsError);
  }
});

Deno.test("a trailer's count and sum are controls", async () => {
  const mapper = `fields: { contractorId: "Who", date: "Day", site: "Site", hours: "Time" },
    trailer: { when: (row) => row.text("Who") === "Total", count: "Site", sum: { of: "Time", equals: "Time" } }`;
  const ending = (...last) =>
    preview(mapper, ["Who,Day,Site,Time", "A,2024-01-01,X,7:20", "B,2024-01-01,X,0:20", ...last]);
  assert.equal((await ending("Total,,2,7:40")).length, 2);
  await assert.rejects(ending("Total,,3,7:40"), /a count of 3/);
  await assert.rejects(ending("Total,,2,8"), /a sum of 8/);
  await assert.rejects(ending(), /does not end with its trailer/);
});

Deno.test("a workbook's time cell is a duration", async () => {
  const date = { value: 45_292, format: 14 };
  const rows = [HEADER.split(","), ["CTR-001", date, { value: 0.3125, format: "h:mm" }, "X"]];
  rows.push(["CTR-002", date, { value: 1, format: "[h]:mm:ss" }, "X"], ["CTR-003", date, 0.3125, "X"]);
  using hub = new Hub(timesheets(3));
  const result = await hub.preview("timetrack", await workbook([{ rows }]), "week.xlsx");
  assert.deepEqual(result.rows.map((row) => `${row.date} ${row.hours_worked}`), [
    "2024-01-01 7.5",
    "2024-01-01 24",
    "2024-01-01 0.3125",
  ]);
});
