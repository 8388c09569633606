/**
 * Writes publications to the ledger. One is reserved before it is sent, and is in doubt until it is marked as published
 * or dropped. No transaction here ever waits on a broker.
 */
import type { Database, Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import type { ClaimedFile, Delivery } from "../ledger/deliveries.ts";
import { resolveProblems } from "../ledger/problems.ts";
import { printable } from "../text.ts";
import type { Publication, WithheldRow } from "./history.ts";

const UNIQUE_VIOLATION = "23505";
const DEADLOCK = "40P01";

/** A feed sees its own publications and those of its destination, so that renaming either one forgets nothing. */
export interface Scope {
  feed: string;
  destination: string;
}

/** What a file is to publish. */
export interface Decision extends Delivery {
  publication: Publication;
  released: WithheldRow[];
  /** Stands for the file's corrections, if it has any. */
  digest?: string;
}

export interface InDoubt {
  number: number;
  producer: string;
  destination: string;
  fileName: string;
}

export class Contested extends Error {
  override name = "Contested";
  override message = "Another worker is still publishing rows for the same contractors and days";
}

/** A condition on the publication `b`. */
export function isOurs(sql: Sql, { feed, destination }: Scope): ReturnType<Sql["unsafe"]> {
  return sql`(b.feed = ${feed} or b.destination = ${destination})`;
}

export class Ledger {
  constructor(private readonly sql: Database["sql"], readonly scope: Scope) {}

  /** Gives each publication its number. Throws `Contested` if another worker has added to the same days meanwhile. */
  async reserve(producer: string, decisions: Decision[]): Promise<void> {
    await this.sql.begin(async (sql) => {
      await this.insertPublications(sql, producer, decisions);
      await this.insertRows(sql, decisions.map(({ publication }) => publication));
      await recordWithheld(sql, decisions);
    }).catch((error) => {
      throw [UNIQUE_VIOLATION, DEADLOCK].includes(error?.code) ? new Contested() : error;
    });
  }

  /** Also closes the problems of the files that these have made good. */
  async markPublished(numbers: number[]): Promise<void> {
    await this.sql.begin(async (sql) => {
      const madeGood = await sql<{ id: string; fileName: string }[]>`
        with marked as (
          update filehub_timesheet_batches set published_at = now()
          where id = any (${numbers}::integer[]) and published_at is null
          returning id, feed, file_name, corrections_digest
        )
        select b.arrival_id::text as id, marked.file_name as "fileName"
        from marked join filehub_timesheet_withheld w on w.released_by = marked.id
        join filehub_timesheet_batches b on b.id = w.batch_id
        where not exists (select from filehub_timesheet_withheld where batch_id = b.id and released_by is null)
        union
        select c.arrival_id::text, marked.file_name
        from marked join filehub_timesheet_corrections c on (c.feed, c.digest) = (marked.feed, marked.corrections_digest)`;
      for (const [fileName, files] of Map.groupBy(madeGood, ({ fileName }) => fileName)) {
        await resolveProblems(sql, files.map(({ id }) => id), `Its rows were published from ${fileName}`);
      }
    });
  }

  /** Frees the rows of publications that are known never to have gone out. */
  async drop(numbers: number[]): Promise<void> {
    await this.sql`
      with dropped as (
        delete from filehub_timesheet_batches where id = any (${numbers}::integer[]) and published_at is null returning id
      )
      delete from filehub_timesheet_rows where batch_id in (select id from dropped)`;
  }

  inDoubt(): Promise<InDoubt[]> {
    return this.sql<InDoubt[]>`
      select id as number, sender as producer, destination, file_name as "fileName" from filehub_timesheet_batches b
      where published_at is null and ${isOurs(this.sql, this.scope)} order by id`;
  }

  /** The delivery of this very file, by a run that died before it could say so. */
  async unrecordedDelivery(file: ClaimedFile): Promise<Delivery | undefined> {
    const [found] = await this.sql`
      select summary, report from filehub_timesheet_batches
      where arrival_id = ${file.id} and sha256 = ${file.sha256} and published_at is not null
      order by id desc limit 1`;
    return found && { file, summary: found.summary, report: found.report ?? undefined };
  }

  private async insertPublications(sql: Sql, producer: string, decisions: Decision[]): Promise<void> {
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
      select ${this.scope.feed}, ${this.scope.destination}, ${producer}, id, name, sha256, summary, report, digest, first,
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

  private async insertRows(sql: Sql, publications: Publication[]): Promise<void> {
    const rows = publications.flatMap(({ rows }) => rows);
    await sql`
      insert into filehub_timesheet_rows
        (batch_id, destination, date, contractor_id, site_code, hours_worked, number_in_day, is_withdrawn)
      select r.id, ${this.scope.destination}, r.date::date, r.contractor, r.site, r.hours::numeric, r.number, r.withdrawn = 1
      from unnest(
        ${rows.map(({ publication }) => publication.number!)}::integer[],
        ${rows.map(({ date }) => date)}::text[],
        ${rows.map(({ contractor }) => contractor)}::text[],
        ${rows.map(({ site }) => site)}::text[],
        ${rows.map(({ hours }) => hours)}::text[],
        ${rows.map(({ numberInDay }) => numberInDay)}::integer[],
        ${rows.map(({ isWithdrawn }) => Number(isWithdrawn))}::integer[]
      ) r (id, date, contractor, site, hours, number, withdrawn)`;
  }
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
