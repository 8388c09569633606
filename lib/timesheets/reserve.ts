/** Writes what files are to publish into the ledger, before it is sent, so that no other worker can take the rows. */
import { array } from "../database/array.ts";
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import { printable } from "../text.ts";
import type { Publication, WithheldRow } from "./history.ts";
import type { Ledger, Scope } from "./ledger.ts";

const UNIQUE_VIOLATION = "23505";
const DEADLOCK = "40P01";

/** What a file is to publish. */
export interface Decision extends Delivery {
  publication: Publication;
  released: WithheldRow[];
  /** Stands for the file's corrections, if it has any. */
  digest?: string;
}

export class Contested extends Error {
  override name = "Contested";
  override message = "Another worker is still publishing rows for the same contractors and days";
}

/** Gives each publication its number. Throws `Contested` if another worker has added to the same days meanwhile. */
export async function reserve({ sql, scope }: Ledger, producer: string, decisions: Decision[]): Promise<void> {
  await sql.begin(async (sql) => {
    await insertPublications(sql, scope, producer, decisions);
    await insertRows(sql, scope, decisions.map(({ publication }) => publication));
    await recordWithheld(sql, decisions);
  }).catch((error) => {
    throw [UNIQUE_VIOLATION, DEADLOCK].includes(error?.code) ? new Contested() : error;
  });
}

async function insertPublications(sql: Sql, scope: Scope, producer: string, decisions: Decision[]): Promise<void> {
  const values = decisions.map(({ file, summary, report, digest, publication }, position) => {
    const { first, last, repeats, place } = publication;
    const { id, name, sha256 } = file;
    return {
      position,
      id,
      name,
      sha256,
      summary,
      report: report && printable(report),
      digest,
      first,
      last,
      repeats,
      place,
    };
  });
  const inserted = await sql`
    insert into filehub_timesheet_batches (
      feed, destination, sender, arrival_id, file_name, sha256, summary, report, corrections_digest, first_date,
      last_date, repeats, place
    )
    select ${scope.feed}, ${scope.destination}, ${producer}, id, name, sha256, summary, report, digest, first,
      last, repeats, place
    from jsonb_to_recordset(${asJson(sql, values)}) p (
      position integer, id bigint, name text, sha256 text, summary text, report text, digest text, first date,
      last date, repeats jsonb, place bigint
    )
    order by position
    returning id, arrival_id::text`;
  const numbers = new Map(inserted.map(({ id, arrival_id }) => [arrival_id, id]));
  for (const { publication } of decisions) publication.number = numbers.get(publication.arrivalId);
}

async function insertRows(sql: Sql, scope: Scope, publications: Publication[]): Promise<void> {
  const rows = publications.flatMap(({ rows }) => rows);
  await sql`
    insert into filehub_timesheet_rows
      (batch_id, destination, date, contractor_id, site_code, hours_worked, number_in_day, is_withdrawn)
    select r.id, ${scope.destination}, r.date::date, r.contractor, r.site, r.hours::numeric, r.number, r.withdrawn = 1
    from unnest(
      ${array(rows.map(({ publication }) => publication.number!))}::text::integer[],
      ${array(rows.map(({ date }) => date))}::text::text[],
      ${array(rows.map(({ contractor }) => contractor))}::text::text[],
      ${array(rows.map(({ site }) => site))}::text::text[],
      ${array(rows.map(({ hours }) => hours))}::text::text[],
      ${array(rows.map(({ numberInDay }) => numberInDay))}::text::integer[],
      ${array(rows.map(({ isWithdrawn }) => Number(isWithdrawn)))}::text::integer[]
    ) r (id, date, contractor, site, hours, number, withdrawn)`;
}

async function recordWithheld(sql: Sql, decisions: Decision[]): Promise<void> {
  const withheld = decisions.flatMap(({ publication }) => publication.withheld)
    .map(({ publication, ...row }) => ({ ...row, id: publication.number }));
  const released = decisions.flatMap(({ released, publication: { number: by } }) =>
    released.map(({ number, publication }) => ({ id: publication.number, number, by }))
  );
  if (withheld.length + released.length === 0) return;
  await sql`
    insert into filehub_timesheet_withheld (batch_id, number, contractor_id, date, site_code, hours_worked)
    select * from jsonb_to_recordset(${asJson(sql, withheld)})
    w (id integer, number integer, contractor text, date text, site text, hours text)`;
  await sql`
    update filehub_timesheet_withheld w set released_by = r.by
    from jsonb_to_recordset(${asJson(sql, released)}) r (id integer, number integer, by integer)
    where (w.batch_id, w.number) = (r.id, r.number) and w.released_by is null`;
}
