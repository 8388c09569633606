/** Finds the rows of a file that make good what earlier files had withheld. */
import { covers } from "./days.ts";
import type { History, Publication, PublishedRow, WithheldRow } from "./history.ts";
import { type Row, siteKey } from "./row.ts";

const ANY_HOURS = "any";

export class Withheld {
  /** Those whose contractor and date were sound, by both. */
  private readonly byDay: Map<string, WithheldRow[]>;
  /** The others, by all that is known of them. Unless their file is being sent again, the hours must agree too. */
  private readonly vague: Map<string, WithheldRow[]>;

  /** `related` are the publications of which this file is another version. */
  constructor(private readonly history: History, private readonly related: Set<Publication>) {
    const waiting = history.publications.flatMap(({ withheld }) => withheld).filter(({ isReleased }) => !isReleased);
    const { known = [], vague = [] } = Object.groupBy(waiting, (row) => row.contractor && row.date ? "known" : "vague");
    this.byDay = Map.groupBy(known, dayKey);
    this.vague = Map.groupBy(
      vague,
      ({ contractor, date, site, hours, publication }) =>
        JSON.stringify([contractor, date, siteKey(site), related.has(publication) ? ANY_HOURS : hours]),
    );
  }

  /** Whether this very row was withheld from the file that published `others`, so that it cannot be one of them. */
  wasBeside(row: Row, others: PublishedRow[]): boolean {
    return this.onDayOf(row).some(({ site, publication }) =>
      siteKey(site) === siteKey(row.site) && others.every((other) => other.publication === publication)
    );
  }

  /** Each withheld row that one of `rows` makes good, with that one. */
  releasedBy(rows: Row[]): Map<WithheldRow, Row> {
    const released = new Map<WithheldRow, Row>();
    if (this.byDay.size + this.vague.size === 0) return released;
    const queues = new Map([...this.vague].map(([key, rows]) => [key, Map.groupBy(rows, (row) => row.publication)]));
    for (const row of rows) {
      const found = this.onDayOf(row).filter(({ site, publication }) =>
        !site || siteKey(site) === siteKey(row.site) || this.related.has(publication)
      );
      // Where the contractor or the date was wrong, only a new row can stand for it, and only for one in each file.
      const isNew = queues.size > 0 && this.history.latest(row)?.isWithdrawn !== false;
      for (const [publication, queue] of isNew ? vagueKeysOf(row).flatMap((key) => [...queues.get(key) ?? []]) : []) {
        const isServed = found.some((other) => other.publication === publication);
        if (!isServed && covers(publication, row.date)) found.push(...queue.splice(-1));
      }
      for (const withheld of found) released.set(withheld, row);
    }
    return released;
  }

  private onDayOf(row: Row): WithheldRow[] {
    return this.byDay.get(dayKey(row)) ?? [];
  }
}

function dayKey({ date, contractor }: Row): string {
  return date + contractor;
}

/** Each way in which this row could have been written with a wrong contractor or date. */
function vagueKeysOf({ contractor, date, site, hours }: Row): string[] {
  return [[contractor, ""], ["", date], ["", ""]].flatMap((day) =>
    [siteKey(site), ""].flatMap((site) => [ANY_HOURS, hours].map((hours) => JSON.stringify([...day, site, hours])))
  );
}
