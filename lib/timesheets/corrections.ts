/** Tells a file's new work from its corrections of what was published, so that nobody is paid twice. */
import { covers } from "./days.ts";
import type { Entry } from "./entries.ts";
import { type History, type PublishedRow, revisionsOf, stands } from "./history.ts";
import { isSameHours } from "./hours.ts";
import type { Overlap } from "./overlap.ts";
import { type Row, siteKey } from "./row.ts";

export interface Correction {
  row: Entry;
  /** Other hours for `earlier`; another site or date in place of it; or a second site beside it. */
  kind: "hours" | "site" | "date" | "second site";
  earlier: PublishedRow[];
  /** The file could also mean something else. */
  isUnclear?: boolean;
}

interface Comparison {
  history: History;
  overlap: Overlap;
  allowsSecondReports: boolean;
  /** The rows that make good a withheld one. */
  releasing: Set<Row>;
  /** Published rows outside the file's period that may have had the wrong date. */
  misdated: PublishedRow[];
}

/** `changed` are the file's rows that do not stand as they are. Those that correct nothing are new work. */
export function findCorrections(changed: Entry[], comparison: Comparison): Correction[] {
  const { history, overlap, misdated } = comparison;
  if (overlap.repeated.size + misdated.length === 0 && !changed.some(({ date }) => history.hasRowsOn(date))) return [];
  const onNewDays = changed.filter((row) => history.standing(row).length === 0);
  const onPublishedDays = changed.flatMap((row) => correctionOfDay(row, comparison) ?? []);
  const replaced = new Set(onPublishedDays.flatMap(withdrawnBy));
  const moved = movedRows(onNewDays, overlap.lacked.filter((row) => !replaced.has(row)), overlap);
  const movedAlready = new Set(moved.map(({ row }) => row));
  const misdatedOf = byContractor(misdated);
  const mayHaveMoved = onNewDays.filter((row) => !movedAlready.has(row)).flatMap((row): Correction[] => {
    const earlier = replacementsOf(row, comparison) ?? misdatedOf.get(row.contractor) ?? [];
    return earlier.length > 0 ? [{ row, kind: "date", earlier, isUnclear: true }] : [];
  });
  return [...onPublishedDays, ...moved, ...mayHaveMoved];
}

export function withdrawnBy({ kind, earlier }: Correction): PublishedRow[] {
  return kind === "site" || kind === "date" ? earlier : [];
}

/** Whether the row had these hours once, and a correction changed that. */
export function wasCorrected(row: Entry, history: History): boolean {
  return revisionsOf(history.latest(row)).some(({ hours, isWithdrawn }) =>
    !isWithdrawn && isSameHours(hours, row.hours)
  );
}

function correctionOfDay(row: Entry, comparison: Comparison): Correction | undefined {
  const { history, overlap, allowsSecondReports, releasing } = comparison;
  const [same, day] = [history.latest(row), history.standing(row)];
  if (same && !same.isWithdrawn) return { row, kind: "hours", earlier: [same] };
  const unlisted = day.filter((other) => !overlap.listed.has(other));
  if (day.length === 0 || overlap.withheld.wasBeside(row, unlisted)) return;
  const replaced = unlisted.filter(({ publication }) =>
    !allowsSecondReports || overlap.related.has(publication) || publication === same?.publication
  );
  if (replaced.length > 0) return { row, kind: "site", earlier: replaced };
  if (!allowsSecondReports && !releasing.has(row)) return { row, kind: "second site", earlier: day };
}

/** A contractor who loses a row and gains one on another day has had a date corrected, unless the file has moved on. */
function movedRows(added: Entry[], lacked: PublishedRow[], overlap: Overlap): Correction[] {
  const isInside = ({ date }: PublishedRow): boolean => covers(overlap.period, date);
  const [lost, gained] = [byContractor(lacked), byContractor(added)];
  const hasLostTwin = ({ contractor, hours, site }: Entry): boolean =>
    lost.get(contractor)?.some((row) =>
      isInside(row) && isSameHours(row.hours, hours) && siteKey(row.site) === siteKey(site)
    ) ?? false;
  // A day that the earlier file did not cover is simply the next day, unless each of its rows has left another.
  const byDate = [...Map.groupBy(added, ({ date }) => date)];
  const targets = new Set(
    byDate.filter(([date, rows]) => overlap.wasCovered(date) || rows.every(hasLostTwin)).map(([date]) => date),
  );
  const movedTo = (contractor: string): Entry[] =>
    gained.get(contractor)?.filter(({ date }) => targets.has(date)) ?? [];

  // A rolling week drops its oldest day for everyone, and gives nothing in its place.
  const stillListed = new Set([...overlap.listed].map(({ contractor }) => contractor));
  const dropsDays = lost.entries().some(([contractor, rows]) =>
    (stillListed.has(contractor) || gained.has(contractor)) &&
    rows.filter((row) => !isInside(row)).length > movedTo(contractor).length
  );
  const endsLater = !overlap.wasCovered(overlap.period.last);

  return [...lost].flatMap(([contractor, all]) => {
    const earlier = dropsDays ? all.filter(isInside) : all;
    const rows = movedTo(contractor).filter((row) => earlier.length > 0 && !overlap.withheld.wasBeside(row, earlier));
    const isUnclear = earlier.length > rows.length || (endsLater && !earlier.every(isInside));
    return rows.map((row): Correction => ({ row, kind: "date", earlier, isUnclear }));
  });
}

/** An earlier file that comes again still has the row at its wrong date, and lacks the one that replaced it. */
function replacementsOf(row: Entry, { history, overlap }: Comparison): PublishedRow[] | undefined {
  const withdrawal = history.latest(row);
  if (!withdrawal?.previous || !overlap.repeated.has(withdrawal.previous.publication)) return;
  return withdrawal.publication.rows.filter((other) =>
    other.contractor === row.contractor && stands(other) && !overlap.listed.has(other)
  );
}

function byContractor<Item extends { contractor: string }>(rows: Item[]): Map<string, Item[]> {
  return Map.groupBy(rows, ({ contractor }) => contractor);
}
