/** Reads from the ledger what some files must be compared with. */
import type { Sql } from "../database/database.ts";
import { rejectedFiles } from "../ledger/deliveries.ts";
import type { CheckedFile } from "./compare.ts";
import { daysOf, type Period } from "./days.ts";
import { dateNear, digitsOf, isCalledCorrection } from "./file-names.ts";
import { History, type Publication, type WithheldRow } from "./history.ts";
import { isOurs, type Ledger, type Scope } from "./ledger.ts";
import { Contested } from "./reserve.ts";
import type { Row } from "./row.ts";

/** The files' own days, then those of the files that they overlap, then those of the corrections of these. */
const ROUNDS = 3;
/** How many of a feed's latest files are searched for the same date in their names, and for what a "correction" repeats. */
const [MAX_NAMES, MAX_CORRECTED] = [1000, 20];
const QUARANTINE_DAYS = 14;

interface StoredRow extends Row {
  id: number;
  number: number;
  isWithdrawn: boolean;
}

export async function loadHistory({ sql, scope }: Ledger, files: CheckedFile[]): Promise<History> {
  const timesheets = files.map(({ timesheet }) => timesheet);
  const contractors = [...new Set(timesheets.flatMap(({ contractors }) => contractors))];
  const publications = new Map<number, Publication>();
  const history = new History();
  const loaded = new Set<string>();

  async function addPublications(rows: StoredRow[]): Promise<Publication[]> {
    const ids = [...new Set(rows.map(({ id }) => id))].filter((id) => !publications.has(id));
    const found = ids.length === 0 ? [] : await publishedAmong(sql, ids);
    if (found.length < ids.length) throw new Contested();
    for (const [id, publication] of found) history.publications.push(publications.getOrInsert(id, publication));
    return found.map(([, publication]) => publication);
  }

  let periods: Period[] = timesheets.map(({ period }) => period);
  const callsCorrection = files.some(({ file }) => isCalledCorrection(file.name));
  const [withheld, ofNamesakes, isLately] = await Promise.all([
    withheldIn(sql, scope, periods),
    periodsOfNamesakes(sql, scope, files, callsCorrection),
    callsCorrection && hasQuarantined(sql, scope),
  ]);
  history.hasQuarantined = isLately;
  periods.push(...ofNamesakes);
  for (let round = 0; round < ROUNDS; round++) {
    const dates = [...new Set(periods.flatMap(daysOf)).difference(loaded)];
    if (dates.length === 0) break;
    for (const date of dates) loaded.add(date);
    const rows = await rowsOn(sql, scope, dates, contractors);
    periods = await addPublications(rows);
    for (const row of rows) history.add(row, publications.get(row.id)!, row.isWithdrawn, row.number);
  }
  await addPublications(withheld);
  for (const row of withheld) {
    const publication = publications.get(row.id)!;
    publication.withheld.push({ ...row, publication } satisfies WithheldRow);
  }
  return history;
}

function rowsOn(sql: Sql, scope: Scope, dates: string[], contractors: string[]): Promise<StoredRow[]> {
  return sql<StoredRow[]>`
    select r.batch_id as id, r.contractor_id as contractor, d.date, r.hours_worked::text as hours, r.site_code as site,
      r.number_in_day as number, r.is_withdrawn as "isWithdrawn"
    from unnest(${dates}::text[]) d (date)
    -- "offset 0" keeps these as index look-ups, even while the planner believes that the tables are empty.
    cross join lateral (select * from filehub_timesheet_rows where date = d.date::date offset 0) r
    cross join lateral (select * from filehub_timesheet_batches where id = r.batch_id offset 0) b
    -- "is true" keeps this as one look-up in a hash table.
    where (r.contractor_id in (select unnest(${contractors}::text[]))) is true and ${isOurs(sql, scope)}
    order by r.batch_id, r.number_in_day`;
}

/** Those of the feed's latest files whose names may make them earlier versions of these. */
async function periodsOfNamesakes(
  sql: Sql,
  { feed }: Scope,
  files: CheckedFile[],
  withLatest: boolean,
): Promise<Period[]> {
  const dates = [...new Set(files.flatMap(({ file, timesheet }) => dateNear(file.name, timesheet.period) ?? []))];
  if (dates.length === 0 && !withLatest) return [];
  const latest = await sql<(Period & { fileName: string })[]>`
    select file_name as "fileName", to_char(first_date, 'YYYY-MM-DD') as first, to_char(last_date, 'YYYY-MM-DD') as last
    from filehub_timesheet_batches where feed = ${feed} order by id desc limit ${MAX_NAMES}`;
  return latest.filter(({ fileName }, rank) => {
    const digits = digitsOf(fileName);
    return (withLatest && rank < MAX_CORRECTED) || dates.some((date) => digits.includes(date));
  });
}

async function hasQuarantined(sql: Sql, { feed }: Scope): Promise<boolean> {
  const { count } = await sql`
    select from ${rejectedFiles(sql)} rejected
    where feed = ${feed} and decided_at > now() - make_interval(days => ${QUARANTINE_DAYS})
      and id not in (select arrival_id from filehub_timesheet_corrections)
    limit 1`;
  return count > 0;
}

function withheldIn(sql: Sql, scope: Scope, periods: Period[]): Promise<StoredRow[]> {
  const dates = periods.flatMap(({ first, last }) => [first, last]).sort();
  return sql<StoredRow[]>`
    select w.batch_id as id, w.number, w.contractor_id as contractor, w.date, w.hours_worked as hours, w.site_code as site
    from filehub_timesheet_withheld w join filehub_timesheet_batches b on b.id = w.batch_id
    where w.released_by is null and b.published_at is not null and ${isOurs(sql, scope)}
      and b.last_date >= ${dates[0]}::text::date and b.first_date <= ${dates.at(-1)!}::text::date
    order by w.batch_id, w.number`;
}

async function publishedAmong(sql: Sql, ids: number[]): Promise<[number, Publication][]> {
  const found = await sql<(Publication & { number: number })[]>`
    select id as number, arrival_id::text as "arrivalId", feed, file_name as "fileName", place::text,
      repeats, to_char(first_date, 'YYYY-MM-DD') as first, to_char(last_date, 'YYYY-MM-DD') as last
    from filehub_timesheet_batches where id = any (${ids}::integer[]) and published_at is not null order by id`;
  return found.map((publication) => [publication.number, { ...publication, rows: [], withheld: [] }]);
}
