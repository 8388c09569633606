/** Reads a timesheet's rows, and finds the faults that a row shows by itself. */
import { type Problem, Rejection } from "../errors.ts";
import { BadValue } from "../formats/bad-value.ts";
import type { Content } from "../formats/content.ts";
import { CsvFile, type CsvRow, isTotalsLabel } from "../formats/csv.ts";
import { readDate } from "../formats/dates.ts";
import { NumberReader } from "../formats/numbers.ts";
import { MAX_DAILY_HOURS, type Row } from "./row.ts";
import type { Rules } from "./rules.ts";

const COLUMNS = ["contractor_id", "date", "hours_worked", "site_code"] as const;
const MAX_SITE_LENGTH = 200;

/** A row as it was written. `date` and `hours` are empty where they could not be read. */
export interface Entry extends Row {
  line: number;
  problems: Problem[];
}

/** Rows far past the expected count are only counted, since they already decide the file's fate. */
export async function readEntries(content: Content, rules: Rules): Promise<{ entries: Entry[]; count: number }> {
  await using file = await CsvFile.open(content, { required: [...COLUMNS], encoding: rules.feed.encoding });
  const reader = new EntryReader(file, rules);
  const entries: Entry[] = [];
  let count = 0;
  for await (const rows of file.batches()) {
    for (const row of rows) if (++count <= 2 * rules.expectedCount) entries.push(reader.read(row));
  }
  const doubts = reader.numbers.doubts();
  if (doubts.count > 0) throw Rejection.of(doubts);
  return { entries, count };
}

class EntryReader {
  readonly numbers: NumberReader;
  /** A file has few dates, each many times. */
  private readonly dates = new Map<string, string | BadValue>();

  constructor(private readonly file: CsvFile, private readonly rules: Rules) {
    const isSemicolonFile = file.header.delimiter === ";";
    this.numbers = new NumberReader({ decimalMark: rules.feed.decimal_mark, setting: "decimal_mark", isSemicolonFile });
  }

  read(row: CsvRow): Entry {
    const { line, fault } = row;
    const [contractor, dateText, hoursText, site] = COLUMNS.map((column) => this.file.cell(row, column));
    const entry: Entry = { line, contractor, date: "", hours: "", site, problems: [] };
    if (fault) return { ...entry, problems: [{ line, message: fault }] };
    this.numbers.notice(row.cells);
    const refuse = (column: (typeof COLUMNS)[number], value: string, message: string): void => {
      entry.problems.push({ line, column, value, message });
    };

    if (!this.rules.roster.has(contractor)) refuse("contractor_id", contractor, whyUnknown(contractor));

    const date = this.readDate(dateText);
    if (date instanceof BadValue) refuse("date", dateText, date.message);
    else entry.date = date;

    const hours = this.numbers.read(hoursText, { line, column: "hours_worked" });
    if (hours instanceof BadValue) refuse("hours_worked", hoursText, hours.message);
    else {
      entry.hours = hours.toFixed();
      if (hours.lt(0) || hours.gt(MAX_DAILY_HOURS)) {
        refuse("hours_worked", hoursText, `is not from 0 to ${MAX_DAILY_HOURS}`);
      }
    }

    if (site === "") refuse("site_code", site, "is empty");
    else if (site.length > MAX_SITE_LENGTH) refuse("site_code", site, `is longer than ${MAX_SITE_LENGTH} characters`);
    else if (/\p{Cc}/u.test(site)) refuse("site_code", site, "holds a line break or another control character");
    return entry;
  }

  private readDate(text: string): string | BadValue {
    const options = { dateOrder: this.rules.feed.date_order, setting: "date_order" };
    return this.dates.getOrInsertComputed(text, () => readDate(text, options));
  }
}

function whyUnknown(contractor: string): string {
  if (contractor === "") return "is empty";
  return isTotalsLabel(contractor) ? "begins a totals row; send the file without one" : "is not on the roster";
}
