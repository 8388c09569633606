import assert from "node:assert/strict";
import { dueTimes } from "../../lib/ledger/expected.ts";

const ZONE = "Europe/Berlin";
const at = (local) => new Date(Temporal.PlainDateTime.from(local).toZonedDateTime(ZONE).epochMilliseconds);

const cases = [
  // What happened, the files' times, now, and the due time that was missed.
  ["on time", ["2026-06-23T08:00"], "2026-06-23T10:00", undefined],
  ["not due yet", ["2026-06-22T08:00"], "2026-06-23T08:59", undefined],
  ["none since yesterday's", ["2026-06-22T08:00"], "2026-06-23T09:01", "2026-06-23T09:00"],
  ["late, but here now", ["2026-06-22T08:00", "2026-06-23T09:10"], "2026-06-23T10:00", undefined],
  ["sent the evening before", ["2026-06-22T08:00", "2026-06-22T19:00"], "2026-06-23T10:00", undefined],
  ["only yesterday's late one", ["2026-06-19T08:00", "2026-06-22T09:10"], "2026-06-23T10:00", "2026-06-23T09:00"],
  ["only yesterday's correction", ["2026-06-22T08:00", "2026-06-22T10:00"], "2026-06-23T10:00", "2026-06-23T09:00"],
  ["always a little late", ["2026-06-19T09:10", "2026-06-22T09:10"], "2026-06-23T10:00", "2026-06-23T09:00"],
  ["a weekend", ["2026-06-19T08:00"], "2026-06-21T12:00", undefined],
  ["Monday's, sent on Friday evening", ["2026-06-19T08:00", "2026-06-19T18:00"], "2026-06-22T10:00", undefined],
  ["only Friday's late one", ["2026-06-19T09:10"], "2026-06-22T10:00", "2026-06-22T09:00"],
  ["never any", [], "2026-06-23T08:00", "2026-06-22T09:00"],
  ["after the clocks went forward", ["2026-03-27T08:30"], "2026-03-30T09:01", "2026-03-30T09:00"],
  ["after the clocks went back", ["2026-10-23T08:30"], "2026-10-26T08:59", undefined],
];

for (const [name, files, now, missed] of cases) {
  Deno.test(`a file is due by nine on weekdays: ${name}`, () => {
    const { missedAt } = dueTimes("0 9 * * 1-5", ZONE, files.map(at).at(-1), at(now));
    assert.deepEqual(missedAt, missed && at(missed));
  });
}
