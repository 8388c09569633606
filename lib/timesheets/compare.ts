/** Sets a file against what was published before, and decides what it publishes. */
import type { Sql } from "../database/database.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import { counted } from "../text.ts";
import { assertAllowed } from "./approval.ts";
import { refuse } from "./checks.ts";
import { type Correction, findCorrections, withdrawnBy } from "./corrections.ts";
import type { Entry } from "./entries.ts";
import type { History, Publication } from "./history.ts";
import { fitsInDay, isSameHours, MAX_DAILY_HOURS, secondsIn, sumOf } from "./hours.ts";
import { misdatedRows } from "./misdated.ts";
import { Overlap } from "./overlap.ts";
import { nothingNew, publishedReport, withNextSteps } from "./reports.ts";
import type { Decision } from "./reserve.ts";
import { byDay, siteKey } from "./row.ts";
import type { Timesheet } from "./timesheet.ts";

export interface CheckedFile {
  file: IncomingFile;
  timesheet: Timesheet;
}

/** Throws a `Rejection`, or adds the file's publication to `history`, against which the next file is then set. */
export async function compare(checked: CheckedFile, history: History, sql: Sql): Promise<Decision> {
  const { file, timesheet } = checked;
  const { feed, roster } = timesheet.rules;
  const overlap = new Overlap(timesheet, history);
  const rows = timesheet.rows();
  const changed = rows.filter((row) => !standsAlready(row, history));
  if (changed.length === 0) throw nothingNew(timesheet, feed.name, history.latest(rows[0])!.publication);

  const released = overlap.withheld.releasedBy(rows);
  const releasing = new Set(released.values());
  const standsAlone = overlap.repeated.size + releasing.size === 0;
  const corrections = findCorrections(changed, {
    history,
    overlap,
    releasing,
    misdated: misdatedRows({ feed: feed.name, fileName: file.name, standsAlone }, changed, overlap, history),
    allowsSecondReports: feed.second_reports,
  });
  if (refuseLongDays(timesheet, changed, corrections, history)) {
    await Promise.try(() => timesheet.assertFewInvalid()).catch(withNextSteps);
    return compare(checked, history, sql);
  }
  const digest = corrections.length > 0 ? await assertAllowed(sql, file, timesheet, corrections, history) : undefined;

  const withdrawn = new Set(corrections.flatMap(withdrawnBy));
  const missing = overlap.unexplained(changed).filter((row) =>
    !withdrawn.has(row) && row.publication.feed === feed.name && row.hours !== "0"
  );
  const publication: Publication = {
    ...overlap.period,
    arrivalId: file.id,
    feed: feed.name,
    fileName: file.name,
    place: file.place,
    repeats: [...overlap.repeated].map(({ arrivalId }) => arrivalId),
    rows: [],
    withheld: [],
  };
  publication.withheld = timesheet.withheld.map(({ contractor, date, site, hours }, number) => (
    { contractor: roster.has(contractor) ? contractor : "", date, site, hours, number, publication }
  ));
  history.publications.push(publication);
  for (const row of released.keys()) row.isReleased = true;
  for (const row of withdrawn) history.add({ ...row, hours: "0" }, publication, true);
  for (const row of changed) history.add(row, publication);

  const others = {
    corrected: corrections.length,
    withdrawn: withdrawn.size,
    "published before": rows.length - changed.length,
    withheld: publication.withheld.length,
    absent: timesheet.absent.length,
  };
  const counts = Object.entries(others).filter(([, count]) => count > 0).map(([what, count]) => `${count} ${what}`);
  const summary = [`${counted(changed.length, "row")} published`, ...counts].join(", ");
  return {
    file,
    summary,
    report: publishedReport(timesheet, missing),
    publication,
    released: [...released.keys()],
    digest,
  };
}

function standsAlready(row: Entry, history: History): boolean {
  const latest = history.latest(row);
  return latest !== undefined && !latest.isWithdrawn && isSameHours(latest.hours, row.hours);
}

/** Makes invalid the rows that would take a published day past its hours, and says whether there were any. */
function refuseLongDays(timesheet: Timesheet, changed: Entry[], corrections: Correction[], history: History): boolean {
  const replaced = new Set(corrections.flatMap(({ kind, earlier }) => kind === "second site" ? [] : earlier));
  const keyOf = ({ date, contractor, site }: Entry): string => JSON.stringify([date, contractor, siteKey(site)]);
  const faults = new Map<string, string>();
  for (const day of byDay(changed.filter(({ date }) => history.hasRowsOn(date)))) {
    const others = history.standing(day[0]).filter((row) => !replaced.has(row));
    const total = sumOf([...day.map(({ seconds }) => seconds), ...others.map(({ hours }) => secondsIn(hours))]);
    if (fitsInDay(total)) continue;
    // The total would give away another vendor's hours.
    const isOwn = others.every(({ publication }) => publication.feed === timesheet.rules.feed.name);
    const sum = isOwn ? `add up to ${total.hours}, past` : "go past";
    const message = `with those already published, the contractor's hours on ${day[0].date} ${sum} ${MAX_DAILY_HOURS}`;
    for (const row of day) faults.set(keyOf(row), message);
  }
  for (const entry of faults.size > 0 ? timesheet.valid : []) {
    if (faults.has(keyOf(entry))) refuse([entry], faults.get(keyOf(entry))!);
  }
  return faults.size > 0;
}
