import { CsvFile } from "../formats/csv.ts";
import { reasonOf, Rejection } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";

/** A feed with its roster read. */
export interface Rules {
  feed: TimesheetFeed;
  roster: Set<string>;
  expectedCount: number;
}

/** A faulty roster is a fault of the settings, and no file is blamed for it. */
export async function rulesOf(settings: Settings, feed: TimesheetFeed): Promise<Rules> {
  try {
    const roster = new Set(Array.isArray(feed.roster) ? feed.roster : await readRoster(settings.resolve(feed.roster)));
    if (roster.size === 0) throw new Error("it lists no contractor");
    return { feed, roster, expectedCount: feed.expected_count ?? roster.size };
  } catch (error) {
    throw settings.error(["timesheets", feed.name, "roster"], `cannot be read from ${feed.roster}: ${reasonOf(error)}`);
  }
}

async function readRoster(path: string): Promise<string[]> {
  const column = "contractor_id";
  await using file = await CsvFile.open({ path }, { required: [column] });
  return (await Array.fromAsync(file.batches())).flat().map((row) => {
    const id = file.cell(row, column);
    if (row.fault || id === "") throw Rejection.of({ line: row.line, message: row.fault ?? `${column} is empty` });
    return id;
  });
}
