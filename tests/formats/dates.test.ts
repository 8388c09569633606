import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readDate } from "../../lib/formats/dates.ts";

function read(text, dateOrder) {
  const date = readDate(text, { dateOrder, setting: "dateOrder" });
  return typeof date === "string" ? date : `bad: ${date.message}`;
}

Deno.test("dates as people write them", () => {
  const iso = [
    "2026-06-23",
    "2026-06-23T23:59:59-08:00",
    "2026-06-23T00:10:00.123Z",
    "2026-06-23 00:00",
    "2026-06-23+02:00",
  ];
  const named = ["23 Jun 2026", "23-Jun-26", "23JUN2026", "June 23, 2026", "Tuesday, June 23rd, 2026", "2026-Jun-23"];
  const numeric = [
    "20260623",
    "202606231200",
    "2026/06/23",
    "23.06.2026",
    "23.6.26",
    "23/06/2026",
    "6/23/2026",
    "6/23/26",
  ];
  for (const text of [...iso, ...named, ...numeric, "6/23/2026 12:00:00 AM"]) {
    assert.equal(read(text), "2026-06-23", text);
  }
  assert.equal(read("03.04.2026"), "2026-04-03");
  assert.equal(read("04/04/2026"), "2026-04-04");
});

Deno.test("a date with two readings needs dateOrder, and must not contradict it", () => {
  assert.match(read("03/04/2026"), /could be 2026-04-03 or 2026-03-04.*dateOrder/);
  assert.match(read("23/06/26"), /could be 2026-06-23 or 2023-06-26/);
  assert.deepEqual(["DMY", "MDY"].map((order) => read("03/04/2026", order)), ["2026-04-03", "2026-03-04"]);
  assert.match(read("6/23/2026", "DMY"), /not a date in the order DMY/);
  assert.equal(read("2026-03-04", "DMY"), "2026-03-04");
});

Deno.test("what is not a day is refused", () => {
  const texts = [
    "",
    "2026-02-29",
    "31/04/2026",
    "2026-13-01",
    "0000-01-01",
    "20260631",
    "soon",
    "23 Foo 2026",
    "June 2026",
  ];
  for (const text of [...texts, "2026-06", "2026-06-23 or so", "1/2/3", "2026-06-2026"]) {
    assert.match(read(text), /^bad/, text);
  }
  assert.match(read("46196"), /spreadsheet/);
});

Deno.test("any day in any locale reads back exactly, or is called ambiguous", async () => {
  const days = fc.date({ min: new Date("2000-01-01"), max: new Date("2099-12-31"), noInvalidDate: true });
  const locales = fc.constantFrom(["en-US", "MDY"], ["en-GB", "DMY"], ["en-AU", "DMY"], ["en-CA", "YMD"]);
  const property = fc.property(
    days,
    locales,
    fc.constantFrom("short", "medium", "full"),
    (day, [locale, order], dateStyle) => {
      const text = day.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" });
      const expected = day.toISOString().slice(0, 10);
      assert.equal(read(text, order), expected, text);
      assert.ok(read(text) === expected || read(text).match(`could be .*${expected}`), text);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
