/** What has been published for the days that some files cover, in memory. */
import type { Period } from "./days.ts";
import { type Revision, type Row, siteKey } from "./row.ts";

/** A file, with the rows that it published. */
export interface Publication extends Period {
  /** Its row in the ledger, once it has one. */
  number?: number;
  arrivalId: string;
  feed: string;
  fileName: string;
  /** Its rank in the order of arrival, where that is known. */
  place: string | null;
  /** The arrivals whose rows this file repeated. */
  repeats: string[];
  rows: PublishedRow[];
  withheld: WithheldRow[];
}

export interface PublishedRow extends Revision {
  previous?: PublishedRow;
  isWithdrawn: boolean;
  isSuperseded: boolean;
  /** Counts all the revisions of the contractor's day. */
  numberInDay: number;
  publication: Publication;
}

/** A row that waits to be sent again. What was wrong with it is empty. */
export interface WithheldRow extends Row {
  /** Counts its publication's withheld rows. */
  number: number;
  isReleased?: boolean;
  publication: Publication;
}

export class History {
  readonly publications: Publication[] = [];
  /** Whether the feed has lately had a file quarantined for its own faults. */
  hasQuarantined = false;
  /** By date and contractor: every revision, the oldest first. */
  private readonly days = new Map<string, Map<string, PublishedRow[]>>();

  /** Adds a row, or the next revision of one. It keeps its first spelling, from which its id is made. */
  add(row: Row, publication: Publication, isWithdrawn = false, storedNumber = 0): void {
    const { contractor, date, hours } = row;
    const day = this.days.getOrInsertComputed(date, () => new Map()).getOrInsertComputed(contractor, () => []);
    const previous = day.length > 0 ? this.latest(row) : undefined;
    if (previous) previous.isSuperseded = true;
    const added: PublishedRow = {
      contractor,
      date,
      hours,
      site: (previous ?? row).site,
      revision: (previous?.revision ?? 0) + 1,
      previous,
      isWithdrawn,
      isSuperseded: false,
      numberInDay: Math.max(storedNumber, (day.at(-1)?.numberInDay ?? 0) + 1),
      publication,
    };
    day.push(added);
    publication.rows.push(added);
  }

  /** The last revision of the same work, which may be its withdrawal. */
  latest(row: Row): PublishedRow | undefined {
    return this.days.get(row.date)?.get(row.contractor)?.findLast(({ site }) => siteKey(site) === siteKey(row.site));
  }

  /** What payroll now holds for this contractor's day. */
  standing({ date, contractor }: Row): PublishedRow[] {
    return this.days.get(date)?.get(contractor)?.filter(stands) ?? [];
  }

  hasRowsOn(date: string): boolean {
    return this.days.has(date);
  }
}

export function stands({ isSuperseded, isWithdrawn }: PublishedRow): boolean {
  return !isSuperseded && !isWithdrawn;
}

/** A row's revisions, from this one back to the first. */
export function revisionsOf(row: PublishedRow | undefined): PublishedRow[] {
  const revisions: PublishedRow[] = [];
  for (; row; row = row.previous) revisions.push(row);
  return revisions;
}
