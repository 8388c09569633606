/** What a file has in common with earlier files. Two files are versions of one report if they share a row. */
import { covers, type Period } from "./days.ts";
import type { Entry } from "./entries.ts";
import { type History, type Publication, type PublishedRow, revisionsOf, stands, type WithheldRow } from "./history.ts";
import { siteKey } from "./row.ts";
import type { Timesheet } from "./timesheet.ts";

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
  /** The withheld rows of earlier files, by contractor. */
  private readonly withheld: Map<string, WithheldRow[]>;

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
    const waiting = history.publications.flatMap(({ withheld }) => withheld).filter(({ isReleased }) => !isReleased);
    this.withheld = Map.groupBy(waiting, ({ contractor }) => contractor);
  }

  /** Whether an earlier version of the file covered this day. */
  wasCovered(date: string): boolean {
    return this.repeated.values().some((publication) => covers(publication, date));
  }

  /** Whether this very row was withheld from the file that published `others`, so that it cannot be one of them. */
  wasWithheldBeside(row: Entry, others: PublishedRow[]): boolean {
    return this.withheld.get(row.contractor)?.some(({ date, site, publication }) =>
      date === row.date && siteKey(site) === siteKey(row.site) &&
      others.every((other) => other.publication === publication)
    ) ?? false;
  }

  /**
   * The withheld rows that these rows make good, each with the row that does. Where the contractor or the date was
   * wrong, only a new row can, and only one for each.
   */
  releases(rows: Entry[], isNew: (row: Entry) => boolean): Map<WithheldRow, Entry> {
    const released = new Map<WithheldRow, Entry>();
    if (this.withheld.size === 0) return released;
    const nameless = Map.groupBy(this.withheld.get("") ?? [], ({ date }) => date);
    for (const row of rows) {
      const own = this.withheld.get(row.contractor) ?? [];
      const exact = own.filter((withheld) => withheld.date === row.date && this.resembles(row, withheld));
      for (const withheld of exact) released.set(withheld, row);
      if (!isNew(row)) continue;
      const served = new Set(exact.map(({ publication }) => publication));
      for (
        const withheld of [
          ...own.filter(({ date }) => !date),
          ...nameless.get(row.date) ?? [],
          ...nameless.get("") ?? [],
        ]
      ) {
        if (released.has(withheld) || served.has(withheld.publication) || !this.resembles(row, withheld)) continue;
        released.set(withheld, row);
        served.add(withheld.publication);
      }
    }
    return released;
  }

  private resembles(row: Entry, { contractor, date, site, hours, publication }: WithheldRow): boolean {
    if (!date && !covers(publication, row.date)) return false;
    const isSameSite = !site || siteKey(site) === siteKey(row.site);
    const isResent = this.related.has(publication);
    return contractor && date ? isSameSite || isResent : isSameSite && (isResent || hours === row.hours);
  }
}
