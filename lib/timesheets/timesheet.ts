/** Judges a file as a whole, before anything is sent. */
// @ts-types="@types/big.js"
import Big from "big.js";
import { describeProblem, Problems, Rejection } from "../errors.ts";
import { counted, quote } from "../text.ts";
import type { Content } from "../formats/content.ts";
import { type Entry, readEntries } from "./entries.ts";
import { dayKey, excessiveTotal, MAX_DAILY_HOURS, rowKey } from "./row.ts";
import type { Rules } from "./rules.ts";

const MAX_ABSENT_IN_REJECTION = 100;

export class Timesheet {
  private constructor(readonly entries: Entry[], private readonly rules: Rules) {}

  /** Throws a `Rejection` unless the file's valid rows may be published. */
  static async read(content: Content, rules: Rules): Promise<Timesheet> {
    const { entries, count } = await readEntries(content, rules);
    for (const day of Map.groupBy(entries.filter(({ date }) => date), dayKey).values()) {
      if (day.length > 1) checkDay(day);
    }
    const timesheet = new Timesheet(entries, rules);
    if (count !== rules.expectedCount) {
      const message = `The file has ${counted(count, "row")}, ${rules.expectedCount} expected (expected_count)`;
      throw timesheet.rejection(message, count === entries.length);
    }
    timesheet.assertFewInvalid();
    return timesheet;
  }

  get valid(): Entry[] {
    return this.entries.filter(({ problems }) => problems.length === 0);
  }

  get withheld(): Entry[] {
    return this.entries.filter(({ problems }) => problems.length > 0);
  }

  /** Roster members with no row, valid or not. */
  get absent(): string[] {
    return [...this.rules.roster.difference(new Set(this.entries.map(({ contractor }) => contractor)))];
  }

  assertFewInvalid(): void {
    const [invalid, total, limit] = [this.withheld.length, this.entries.length, this.rules.feed.max_invalid_percent];
    if (invalid === total) throw this.rejection(`No row is valid; the first fault: ${this.firstFault()}`);
    if (new Big(limit).times(total).gte(invalid * 100)) return;
    const percent = new Big(invalid * 100).div(total).round(2, Big.roundUp);
    throw this.rejection(
      `${percent}% of the rows are invalid (${invalid} of ${total}), and max_invalid_percent is ${limit}; ` +
        `the first fault: ${this.firstFault()}`,
    );
  }

  /** For a file that is published, in full: each line is someone who may go unpaid. */
  report(): string | undefined {
    const withheld = this.withheld.flatMap(({ contractor, problems }) =>
      problems.map((problem) => `${quote(contractor)}, ${describeProblem(problem)}`)
    );
    const sections = [section("Withheld rows:", withheld), section("On the roster, with no row:", this.absent)];
    return sections.flat().join("\n").trimEnd() || undefined;
  }

  rejection(message: string, isFullyRead = true): Rejection {
    const problems = new Problems(this.entries.flatMap(({ problems }) => problems));
    const absent = isFullyRead ? this.absent : [];
    const unlisted = absent.splice(MAX_ABSENT_IN_REJECTION).length;
    if (unlisted > 0) absent.push(`… and ${unlisted} more`);
    const details = [
      ...section("Invalid rows:", problems.describe()),
      ...section("On the roster, with no row:", absent),
    ];
    return new Rejection(message, [...details, "Nothing in this file was published."]);
  }

  private firstFault(): string {
    return describeProblem(this.withheld[0].problems[0]);
  }
}

/** The faults that lie between one contractor's rows for one day. */
function checkDay(day: Entry[]): void {
  for (const repeats of Map.groupBy(day, rowKey).values()) {
    if (repeats.length === 1) continue;
    for (const { line, problems } of repeats) {
      const other = repeats[line === repeats[0].line ? 1 : 0];
      problems.push({ line, message: `has the same contractor, date and site as line ${other.line}` });
    }
  }
  const total = excessiveTotal(day);
  if (!total) return;
  for (const { line, date, problems } of day) {
    problems.push({ line, message: `the contractor's hours on ${date} add up to ${total}, past ${MAX_DAILY_HOURS}` });
  }
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [title, ...lines.map((line) => `  ${line}`), ""];
}
