/** A vendor that sends weekly files, corrects them, and now and then sends an old one again. */
import { seeded } from "../../bench/random.ts";
import { day } from "./support.ts";

export const CREW = [..."ABCDE"];

/** Yields each file's lines, whether it should be published, and the hours that payroll should then hold. */
export function* filesOf(seed) {
  const random = seeded(seed);
  const pick = (items) => items[random(items.length)];
  const weeks = [];
  const sent = [];
  let serial = 0;
  // Hours never come twice, so a correction can always be told from an old file.
  const newHours = () => (100 + ++serial) / 100;
  const linesOf = (rows) => rows.map(({ who, when, hours, site }) => [who, day(when), hours, site].join());

  function newWeek() {
    const days = [0, 1, 2, 3].map((number) => 7 * weeks.length + number);
    const rows = CREW.flatMap((who) =>
      days.filter(() => who === "A" || random(2)).map((when) => ({ who, when, hours: newHours(), site: "X" }))
    );
    return weeks[weeks.push({ days, rows }) - 1];
  }

  function correct({ days, rows }) {
    const row = pick(rows);
    const free = days.filter((when) => !rows.some((other) => other.who === row.who && other.when === when));
    const changes = [{}, { site: pick([..."XYZ"]) }, ...free.map((when) => ({ when }))];
    Object.assign(row, pick(changes), { hours: newHours() });
    if (random(5) === 0) { for (const row of rows) Object.assign(row, { site: `S${serial}`, hours: newHours() }); }
  }

  while (true) {
    const action = weeks.length === 0 ? 0 : random(6);
    const isResent = action >= 4;
    const week = action === 0 ? newWeek() : pick(weeks);
    if (action > 0 && !isResent) { for (let count = random(2); count >= 0; count--) correct(week); }
    const lines = isResent ? pick(sent).toReversed() : sent[sent.push(linesOf(week.rows)) - 1];
    yield { lines, isPublished: !isResent, hours: linesOf(weeks.flatMap(({ rows }) => rows)).sort() };
  }
}
