/**
 * The states of publications, which are the rows of filehub_timesheet_batches. One is reserved before it is sent, and
 * is in doubt until it is marked as published or dropped. No transaction ever waits on a broker.
 */
import type { Database, Sql } from "../database/database.ts";
import { type ClaimedFile, type Delivery, recordDelivered } from "../ledger/deliveries.ts";
import { resolveProblems } from "../ledger/problems.ts";

/** A feed sees its own publications and those of its destination, so that renaming either one forgets nothing. */
export interface Scope {
  feed: string;
  destination: string;
}

export interface InDoubt {
  number: number;
  producer: string;
  destination: string;
  fileName: string;
}

/** A condition on the publication `b`. */
export function isOurs(sql: Sql, { feed, destination }: Scope): ReturnType<Sql["unsafe"]> {
  return sql`(b.feed = ${feed} or b.destination = ${destination})`;
}

export class Ledger {
  constructor(readonly sql: Database["sql"], readonly scope: Scope) {}

  async markPublished(numbers: number[]): Promise<void> {
    await this.sql`
      update filehub_timesheet_batches set published_at = now()
      where id = any (${numbers}::integer[]) and published_at is null`;
  }

  /** Marks the files as delivered, and closes the problems of the earlier files that they have made good. */
  async recordDelivered(deliveries: Delivery[]): Promise<void> {
    await this.sql.begin(async (sql) => {
      await recordDelivered(sql, deliveries);
      const madeGood = await sql<{ id: string; fileName: string }[]>`
        with published as (
          select * from filehub_timesheet_batches
          where arrival_id = any (${deliveries.map(({ file }) => file.id)}::bigint[]) and published_at is not null
        )
        select b.arrival_id::text as id, p.file_name as "fileName"
        from published p join filehub_timesheet_withheld w on w.released_by = p.id
        join filehub_timesheet_batches b on b.id = w.batch_id
        where not exists (select from filehub_timesheet_withheld where batch_id = b.id and released_by is null)
        union
        select c.arrival_id::text, p.file_name
        from published p join filehub_timesheet_corrections c on (c.feed, c.digest) = (p.feed, p.corrections_digest)
        where c.arrival_id <> p.arrival_id`;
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
      delete from filehub_timesheet_rows where batch_id = any (array(select id from dropped))`;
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
}
