/** What a file has in common with earlier files. Two files are versions of one report if they share a row. */
import { covers, type Period } from "./days.ts";
import { type History, type Publication, type PublishedRow, revisionsOf, stands } from "./history.ts";
import { type Row, siteKey } from "./row.ts";
import type { Timesheet } from "./timesheet.ts";
import { Withheld } from "./withheld.ts";

export class Overlap {
  readonly period: Period;
  /** The standing rows that the file names, validly or not, with whatever hours. */
  readonly listed = new Set<PublishedRow>();
  /** The publications that it shares a row with. */
  readonly repeated = new Set<Publication>();
  /** Those, and the later publications that repeated them too. */
  readonly related: Set<Publication>;
  /** The standing rows of related publications that the file does not name. */
  readonly lacked: PublishedRow[];
  readonly withheld: Withheld;

  constructor(timesheet: Timesheet, history: History) {
    this.period = timesheet.period;
    for (const entry of timesheet.entries) {
      const day = history.standing(entry);
      if (day.length === 0) continue;
      const same = day.filter(({ site }) => siteKey(site) === siteKey(entry.site));
      for (const row of same) this.listed.add(row);
      // Where a day has only one report, it is the same report whatever its sites.
      const shared = same.length > 0 || timesheet.rules.feed.second_reports ? same : day;
      for (const { publication } of shared.flatMap(revisionsOf)) this.repeated.add(publication);
    }
    const ids = new Set([...this.repeated].map(({ arrivalId }) => arrivalId));
    this.related = new Set(
      history.publications.filter(({ arrivalId, repeats }) => ids.has(arrivalId) || repeats.some((id) => ids.has(id))),
    );
    this.lacked = [...this.related].flatMap(({ rows }) => rows).filter((row) => stands(row) && !this.listed.has(row));
    this.withheld = new Withheld(history, this.related);
  }

  /** The lacked rows that have not simply dropped out of a rolling week. `changed` are the file's new rows. */
  unexplained(changed: Row[]): PublishedRow[] {
    const { inside = [], outside = [] } = Object.groupBy(
      this.lacked,
      ({ date }) => covers(this.period, date) ? "inside" : "outside",
    );
    if (outside.length === 0) return inside;
    // If all that changed is that some contractors swapped their only rows for others, the dates may have been wrong.
    const [losing, gaining, staying] = [outside, changed, [...this.listed]]
      .map((rows) => new Set(rows.map(({ contractor }) => contractor)));
    return losing.symmetricDifference(gaining).size === 0 && losing.isDisjointFrom(staying) ? this.lacked : inside;
  }

  /** Whether an earlier version of the file covered this day. */
  wasCovered(date: string): boolean {
    return this.repeated.values().some((publication) => covers(publication, date));
  }
}
