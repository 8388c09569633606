/** Judges a file as a whole, before anything is sent. Each member of a zip must pass as a file by itself would. */
import { Rejection } from "../errors.ts";
import type { Document } from "../formats/content.ts";
import { Decimal } from "../formats/decimal.ts";
import type { Upload } from "../pipeline/job.ts";
import { counted, grouped } from "../text.ts";
import { assertYear, checkEntries } from "./checks.ts";
import type { Period } from "./days.ts";
import { type Entry, EntryReader } from "./entries.ts";
import { sumOf } from "./hours.ts";
import { joinMembers } from "./members.ts";
import { describeFault, type Faults, quarantine, withNextSteps } from "./reports.ts";
import { byDay, bySite } from "./row.ts";
import type { Rules } from "./rules.ts";

/** A file's entries are held in memory. A feed that expects more rows than this may have as many. */
const MAX_ENTRIES = 100_000;
const TOO_MANY = `The file has more than ${grouped(MAX_ENTRIES)} entries; send them in several files`;

export class Timesheet implements Faults {
  entries: Entry[] = [];
  /** What the readers have to say of a file that they accept. */
  readonly notes: string[] = [];
  private readonly named = new Set<string>();

  private constructor(readonly rules: Rules) {}

  /** Throws a `Rejection` unless the file's valid rows may be published. */
  static read(upload: Upload, rules: Rules): Promise<Timesheet> {
    return Timesheet.readParts(upload, rules)
      .then((parts) => parts.length === 1 ? parts[0] : Timesheet.joined(parts, rules))
      .then((whole) => (assertYear(upload.name, whole.period, rules), whole))
      .catch(withNextSteps);
  }

  private static async readParts(upload: Upload, rules: Rules): Promise<Timesheet[]> {
    const parts: Timesheet[] = [];
    let room = Math.max(MAX_ENTRIES, rules.expectedCount.max);
    await upload.eachDocument(async (document) => {
      const part = new Timesheet(rules);
      await part.readDocument(document, room);
      room -= part.entries.length;
      parts.push(part);
    });
    return parts;
  }

  private static joined(parts: Timesheet[], rules: Rules): Timesheet {
    const whole = new Timesheet(rules);
    whole.entries = joinMembers(parts.flatMap(({ entries }) => entries), rules.feed.second_reports);
    for (const { named, notes } of parts) {
      for (const contractor of named) whole.named.add(contractor);
      whole.notes.push(...notes);
    }
    whole.assertFewInvalid();
    return whole;
  }

  get valid(): Entry[] {
    return this.entries.filter(({ problems }) => problems.length === 0);
  }

  get withheld(): Entry[] {
    return this.entries.filter(({ problems }) => problems.length > 0);
  }

  /** Roster members with no row, valid or not. */
  get absent(): string[] {
    return [...this.rules.roster.difference(this.named)];
  }

  get contractors(): string[] {
    return [...this.rules.roster.intersection(this.named)];
  }

  get period(): Period {
    const dates = [...new Set(this.entries.map(({ date }) => date))].filter(Boolean).sort();
    return { first: dates[0], last: dates.at(-1)! };
  }

  /** The valid entries, with those of one contractor, day and site added into one. */
  rows(): Entry[] {
    const { mapper } = this.rules;
    if (!mapper.entries && !mapper.fields.start) return this.valid;
    return byDay(this.valid).flatMap(bySite).map((row) =>
      row.length === 1 ? row[0] : { ...row[0], ...sumOf(row.map(({ seconds }) => seconds)) }
    );
  }

  assertFewInvalid(): void {
    const { withheld, entries: { length: total }, rules: { feed: { max_invalid_percent: limit } } } = this;
    if (total === 0) throw quarantine("The file has no hours for any day", this);
    if (withheld.length === 0) return;
    const first = `the first fault: ${describeFault(withheld[0], withheld[0].problems[0])}`;
    if (withheld.length === total) throw quarantine(`No row is valid; ${first}`, this);
    if (!Decimal.of(limit).times(total).lt(withheld.length * 100)) return;
    const share = `${Math.ceil(withheld.length * 10_000 / total) / 100}% of the rows are invalid`;
    throw quarantine(`${share} (${withheld.length} of ${total}), and max_invalid_percent is ${limit}; ${first}`, this);
  }

  private async readDocument(document: Document, room: number): Promise<void> {
    const { min, max } = this.rules.expectedCount;
    const reader = new EntryReader(document, this.rules);
    let count = 0;
    for await (const records of reader.batches()) {
      for (const record of records) {
        // Rows far past the expected count are only counted, since they already condemn the file.
        if (++count > 2 * max) continue;
        const { contractor, entries } = reader.read(record);
        this.named.add(contractor);
        if (this.entries.push(...entries) > room) throw new Rejection(TOO_MANY);
      }
    }
    const doubts = reader.fields.doubts();
    if (doubts.count > 0) throw Rejection.of(doubts);
    this.notes.push(
      ...reader.fields.findings.notes.map((note) => document.member ? `${document.member}, ${note}` : note),
    );
    checkEntries(this.entries, this.rules);
    if (count < min || count > max) {
      const message = `The file has ${counted(count, "row")}, ${
        min === max ? min : `${min} to ${max}`
      } expected (expected_count)`;
      throw quarantine(message, { withheld: this.withheld, absent: count > 2 * max ? [] : this.absent });
    }
    this.assertFewInvalid();
  }
}
