import assert from "node:assert/strict";
import { Rejection } from "../../lib/errors.ts";
import { Payroll } from "./payroll.ts";
import { day } from "./support.ts";
import { filesOf } from "./vendor.ts";

/** "A1" is contractor A on day 1, with 8 hours at site X. "A1:6@Y" has other hours and another site. */
const rows = (text) =>
  text.split(" ").map((row) => {
    const [, contractor, number, hours = 8, site = "X"] = row.match(/^(\w)(\d+|\?)(?::(\w+))?(?:@(\w+))?$/);
    return `${contractor},${number === "?" ? "soon" : day(Number(number))},${hours},${site}`;
  });

/** Sends the files, which must all be published. */
async function after(files, keys) {
  const payroll = new Payroll(keys);
  for (const file of files) {
    const result = await payroll.send(rows(file));
    assert(!(result instanceof Rejection), `${files.join(" | ")}: ${result.report}`);
  }
  return payroll;
}

const CORRECTIONS = {
  "other hours": ["A1 B1", "A1:6 B1"],
  "hours taken back": ["A1 B1", "A1:0 B1"],
  "one site": ["A1 B1", "A1@Y B1"],
  "the whole crew's site": ["A1 B1", "A1@Y B1@Y"],
  "one of two sites": ["A1:4 A1:4@Y B1", "A1:4 A1:4@Z B1"],
  "one site that became two": ["A1 B1", "A1:4@Y A1:4@Z B1"],
  "a second site": ["A1 B1", "A1 A1:2@Y B1"],
  "a date within the week": ["A1 A2 B1 B2 B3", "A1 A3 B1 B2 B3"],
  "a date before the others": ["A1 B2 C2", "A2 B2 C2"],
  "a date after the others": ["A3 B2 C2", "A2 B2 C2"],
  "a date moved to a day that was not covered": ["A2 B2 C2", "A3 B2 C2"],
  "a date moved, and its site retyped": ["A2@x B2 C2", "A3 B2 C2"],
  "the whole crew's date, in a longer file": ["A1 B1 A3 B3", "A2 B2 A3 B3"],
  "a date and a site": ["A1 B2 C2", "A2@Y B2 C2"],
  "a date in a rolling week": ["A1 B1 A2 B2 B3 B4", "A3 B2 B3 B4 A5 B5", "A1 B1 A3 B2 B3 B4 A5 B5"],
};

Deno.test("by default each kind of correction is quarantined, and says what to do", async () => {
  for (const [kind, [first, second]] of Object.entries(CORRECTIONS)) {
    const payroll = await after([first]);
    const { report } = await payroll.send(rows(second));
    assert.match(report, /^The file changes[^]*vendor-1\.csv[^]*Vendor: [^]*Operator: `filehub approve/, kind);
    assert.deepEqual(payroll.hours, rows(first).sort(), kind);
  }
});

Deno.test("published, each leaves payroll with the corrected file, and a stale resend undoes none", async () => {
  for (const [kind, [first, second, result = second]] of Object.entries(CORRECTIONS)) {
    const payroll = await after([first, second], { corrections: "publish" });
    const expected = rows(result).filter((row) => !row.includes(",0,")).sort();
    assert.deepEqual(payroll.hours, expected, kind);
    assert.match((await payroll.send(rows(first))).message, /would undo a correction|^Nothing new/, kind);
    assert.deepEqual(payroll.hours, expected, kind);
  }
});

Deno.test("a revision keeps its row's id and spelling, and gives the previous hours", async () => {
  const { messages: [first, second] } = await after(["A1@0042", "A1:6@42"], { corrections: "publish" });
  assert.equal(second.headers["filehub-row-id"], first.headers["filehub-row-id"]);
  assert.equal(second.value, first.value.replace("8", "6").replace("}", ',"revision":2,"previous_hours":8}'));
});

Deno.test("what is no correction is published, and takes nothing back", async () => {
  const cases = [
    ["A1 B1 A2 B2", "A2 B2 A3 B3", "A3 B3 A4 B4"],
    ["A1 A2", "A2 A3", "A3 A4"],
    ["A2 B2 A3 B3", "A1 B1 A2 B2"],
    // A late row, a withheld one and one with no date, in a rolling week.
    ["A1 B1 B2 A3 B3", "A2 B2 A3 B3 A4 B4"],
    ["A1 A2:x A3", "A2 A3 A4"],
    ["A1 B1 A? B2 A3 B3", "A2 B2 A3 B3 A4 B4"],
    // A second site that was withheld: in the whole file, by itself, and under a wrong id.
    ["A1 A1:x@Y B1", "A1 A1:2@Y B1"],
    ["A1 A1:x@Y B1", "A1:2@Y"],
    ["A1 Z1:2@Y B1", "A1 A1:2@Y B1"],
  ];
  for (const corrections of ["quarantine", "publish"]) {
    for (const files of cases) {
      const valid = rows(files.join(" ")).filter((row) => !/^Z|soon|,x,/.test(row));
      assert.deepEqual((await after(files, { corrections })).hours, [...new Set(valid)].sort(), files.join(" | "));
    }
  }
});

Deno.test("a correction cannot slip through by being withheld first", async () => {
  for (const files of [["A1 B1", "A1:x@Y B1 C1", "A1@Y B1 C1"], ["A1 B2", "A2:x B2 C2", "A2 B2 C2"]]) {
    const payroll = await after(files.slice(0, 2));
    assert.match((await payroll.send(rows(files[2]))).message, /replaces the 8 hours of A/);
  }
});

Deno.test("a withheld row is released by the row that makes it good, and by no other", async () => {
  const released = async (first, second) => (await (await after([first])).send(rows(second))).released.length;
  for (const faulty of ["A1:x", "Z1", "A?"]) {
    assert.equal(await released(`${faulty} B1`, "A1 B1"), 1, faulty);
    assert.equal(await released(`${faulty} B1`, "A1"), 1, faulty);
    assert.equal(await released(`${faulty} B1`, "A2 B2"), 0, faulty);
  }
  assert.equal(await released("Z1 Y1 C1 D1", "A1 C1 D1"), 1);
});

Deno.test("second_reports lets a separate file add a site, but not a resent one replace it", async () => {
  const payroll = await after(["A1 B1", "A1:2@Y B1:2@Y"], { second_reports: true });
  assert.equal(payroll.hours.length, 4);
  assert.match((await payroll.send(rows("A1@Z B1"))).message, /"Z" replaces the 8 hours of A at "X"/);
});

Deno.test("a day that was withdrawn takes its real report later", async () => {
  const payroll = await after(["A2 B1", "A1 B1", "A2 B2"], { corrections: "publish" });
  assert.deepEqual(payroll.hours, rows("A1 A2 B1 B2"));
});

Deno.test("even a feed that publishes corrections asks about a doubtful one", async () => {
  const cases = [
    [["A1 B1"], "A1:6 B1", /came after this one/, { place: 1 }],
    [["A1 A3"], "A2 A3 A4", /not clear that this is the same work/],
    [["A1 A2 B1 B2 B3"], "A3 B1 B2 B3", /not clear/],
    [["A1:4 A1:4@Y B1"], "A?:4 A1:4@Z B1", /not clear/],
    [["A1 B1 A2 B2", "B2 A3 B3 A4:1 B4:1 A2", "B2 A2 A3 B3 A4:2 B4:1"], "B2 A3 B3 A4:1 B4:1 A2", /would undo/],
  ];
  for (const [earlier, file, doubt, keys] of cases) {
    const payroll = await after(earlier, { corrections: "publish" });
    assert.match((await payroll.send(rows(file), keys)).message ?? "published", doubt, file);
  }
});

Deno.test("a row that may have moved past both ends of its file is held, until the vendor lists both", async () => {
  for (const corrections of ["quarantine", "publish"]) {
    const payroll = await after(["A1 B2 C2"], { corrections });
    assert.match((await payroll.send(rows("A3 B2 C2"))).report, /replaces the 8 hours of A[^]*with both rows/);
    await payroll.send(rows("A1 A3 B2 C2"));
    assert.deepEqual(payroll.hours, rows("A1 A3 B2 C2"));
  }
  // In a rolling week, A alone works on one weekday.
  assert.equal((await after(["A1 B2 B7", "B2 B7 A8"])).hours.length, 4);
});

Deno.test("a file that comes again under its dated name, with only other dates, is held", async () => {
  /** Whether the last of the files is. Day 2 is 2024-01-03. */
  async function isHeld(fileName, ...files) {
    const payroll = new Payroll({ corrections: "publish" });
    let result;
    for (const file of files) result = await payroll.send(rows(file), { fileName });
    return /replaces the 8 hours of A/.test(result.message);
  }
  for (const name of ["2024-01-03.csv", "hours_03.01.2024.csv", "ts240103.csv", "01-03-2024.csv"]) {
    assert(await isHeld(name, "A1 B1:6 C1", "A2 B2:6 C2:7"), name);
  }
  assert(await isHeld("2024-01-03.csv", "A2 B2", "A1 B1"), "moved back");
  assert(await isHeld("2024-01-03.csv", "A0 A1", "A1 A2"), "a whole period that is shifted");
  assert(!await isHeld("2024-01-03.csv", "A1 B1", "A2:1 B2:2"), "other hours");
  // Some vendors give every file of a week one name, or every file at all.
  for (const name of ["hours.csv", "hours_20481234.csv", "2024-01-03/hours.csv", "week-of-2024-01-02.csv"]) {
    assert(!await isHeld(name, "A1 B1", "A2 B2"), name);
  }
  assert(!await isHeld("week-to-2024-01-03.csv", "A0 B0", "A1 B1", "A2 B2"));
});

Deno.test("a published row that a resent file lacks stands, and the report says so", async () => {
  const reportOf = async (first, second) => (await (await after([first])).send(rows(second))).report ?? "";
  const lacksA = /send it again with 0 hours[^]*though this file lacks them:\n {2}the 8 hours of A/;
  assert.match(await reportOf("A1 B1", "B1 C1"), lacksA);
  assert.doesNotMatch(await reportOf("A1 A2", "A2 A3"), lacksA);
  assert.doesNotMatch(await reportOf("A1 B2", "B2 A3 B3"), lacksA);
});

Deno.test("a vendor can neither change nor read another's rows", async () => {
  const payroll = await after(["A1:17@SECRET B1:17@SECRET"], { corrections: "publish" });
  const other = (file, keys) => payroll.send(rows(file), { name: "other", ...keys });
  const results = [
    await other("A1:6@SECRET"),
    await other("A1:6"),
    await other("A1:17@SECRET"),
    await other("A1:9 C1 D1", { second_reports: true }),
  ];
  assert.deepEqual(results.map((result) => result instanceof Rejection), [true, true, true, false]);
  for (const { report } of results) assert.doesNotMatch(report, /17|26|vendor-1|SECRET/);
  assert.match(results[0].operatorNote, /the 17 hours of A.*vendor-1\.csv/);
  assert.match(results[3].report, /hours on 2024-01-02 go past 24/);
});

Deno.test("a zip's members are published all or none, and may repeat but not contradict each other", async () => {
  const payroll = new Payroll();
  const zip = (one, two) => payroll.send({ "one.csv": rows(one), "two.csv": rows(two) });
  assert.match((await zip("A1", "Z2")).report, /"two.csv", line 2, column contractor_id/);
  assert.match((await zip("A1", "A1:6")).message, /"one.csv" and "two.csv" give "A" different hours/);
  assert.match((await zip("A1", "A1@Y")).message, /different sites/);
  assert.deepEqual(payroll.hours, []);
  assert.match((await zip("A1 A2", "A2 A3 Z3")).report, /"Z", "two.csv", line 4/);
  assert.deepEqual(payroll.hours, rows("A1 A2 A3"));
});

Deno.test("through any run of corrections and resends, payroll holds each day's latest hours", async () => {
  for (let seed = 1; seed <= Number(Deno.env.get("SEEDS") ?? 12); seed++) {
    const payroll = new Payroll({ corrections: "publish" });
    for (const { lines, isPublished, hours } of filesOf(seed).take(20)) {
      const result = await payroll.send(lines);
      assert.equal(result instanceof Rejection, !isPublished, `seed ${seed}: ${result.message}`);
      assert.deepEqual(payroll.hours, hours, `seed ${seed}`);
    }
  }
});

Deno.test("so is one under another name, if that has the same date or calls it a correction", async () => {
  async function isHeld(first, second, lines = rows("A2 B2")) {
    const payroll = new Payroll({ corrections: "publish" });
    await payroll.send(rows("A1 B1"), { fileName: first });
    return /replaces the 8 hours of A/.test((await payroll.send(lines, { fileName: second })).message);
  }
  const held = [
    ["h-2024-01-03.csv", "H_20240103_2.CSV"],
    ["h-2024-01-02.csv", "h-2024-01-02 (1).csv"],
    ["h-2024-01-02_v1.csv", "h-2024-01-02_v2.csv"],
    ["h-2024-01-02.csv", "final-h-2024-01-02.csv"],
    ["h-2024-01-02.csv", "h-2024-01-03-corrected.csv"],
    ["week1.csv", "week1_Korrektur2.csv"],
  ];
  const newWork = [
    ["h-2024-01-02.csv", "h-2024-01-03.csv"],
    ["week-2024-01-02-tue.csv", "week-2024-01-02-wed.csv"],
    ["h-2024-01-02_v1.csv", "h-2024-01-03_v2.csv"],
    ["export.csv", "export (1).csv"],
    ["fixed-term-1.csv", "fixed-term-2.csv"],
  ];
  for (const names of held) assert(await isHeld(...names), names.join());
  for (const names of newWork) assert(!await isHeld(...names), names.join());
  assert(await isHeld(...held[0], rows("A2 B2").map((line) => `${line}-new`)), "with another site too");
});
