/** The ledger's batches and rows. Each function is one statement, so that no transaction ever waits on a broker. */
import type { Sql } from "../database/database.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import { printable } from "../text.ts";
import type { PublishedRow } from "./new-rows.ts";
import { dayKey, type Row } from "./row.ts";

const UNIQUE_VIOLATION = "23505";
const DEADLOCK = "40P01";

export interface KnownRow extends PublishedRow {
  numberInDay: number;
  isInDoubt: boolean;
}

export interface BatchInDoubt {
  id: number;
  sender: string;
  destination: string;
  fileName: string;
}

/** Sees the batches of its feed and those of its destination, so that renaming either one forgets nothing. */
export class Ledger {
  constructor(private readonly sql: Sql, private readonly feed: string, private readonly destination: string) {}

  /** The rows that are published or on their way, for these contractors on these days. */
  async rowsOfDays(days: Row[]): Promise<KnownRow[]> {
    return await this.sql<KnownRow[]>`
      select r.contractor_id as contractor, to_char(r.date, 'YYYY-MM-DD') as date, r.hours_worked::text as hours,
        r.site_code as site, r.number_in_day as "numberInDay", b.file_name as "fileName",
        b.published_at is null as "isInDoubt"
      from (
        select distinct *
        from unnest(${days.map(({ date }) => date)}::text[], ${days.map(({ contractor }) => contractor)}::text[])
      ) d (date, contractor_id)
      -- "offset 0" keeps these as index look-ups, even while the planner believes that the tables are empty.
      cross join lateral (
        select * from filehub_timesheet_rows where date = d.date::date and contractor_id = d.contractor_id offset 0
      ) r
      cross join lateral (select * from filehub_timesheet_batches where id = r.batch_id offset 0) b
      where b.feed = ${this.feed} or b.destination = ${this.destination}`;
  }

  /** Writes a batch in doubt, and returns its id, or nothing if another worker has added to `known` meanwhile. */
  async reserve(sender: string, delivery: Delivery, rows: Row[], known: KnownRow[]): Promise<number | undefined> {
    const { file, summary, report } = delivery;
    try {
      const [{ id }] = await this.sql`
        with batch as (
          insert into filehub_timesheet_batches
            (feed, destination, sender, arrival_id, file_name, sha256, summary, report)
          values (${this.feed}, ${this.destination}, ${sender}, ${file.id}, ${file.name}, ${file.sha256}, ${summary},
            ${report ? printable(report) : null})
          returning id
        ), added as (
          insert into filehub_timesheet_rows
            (batch_id, destination, date, contractor_id, site_code, hours_worked, number_in_day)
          select batch.id, ${this.destination}, r.date::date, r.contractor, r.site, r.hours::numeric, r.number
          from batch, unnest(
            ${rows.map(({ date }) => date)}::text[],
            ${rows.map(({ contractor }) => contractor)}::text[],
            ${rows.map(({ site }) => site)}::text[],
            ${rows.map(({ hours }) => hours)}::text[],
            ${numbersInDay(rows, known)}::integer[]
          ) r (date, contractor, site, hours, number)
        )
        select id from batch`;
      return id;
    } catch (error) {
      if (![UNIQUE_VIOLATION, DEADLOCK].includes(Object(error).code)) throw error;
    }
  }

  async markPublished(batchId: number): Promise<void> {
    await this.sql`
      update filehub_timesheet_batches set published_at = now() where id = ${batchId} and published_at is null`;
  }

  /** Frees the rows of a batch that is known never to have gone out. */
  async drop(batchId: number): Promise<void> {
    await this.sql`
      with batch as (delete from filehub_timesheet_batches where id = ${batchId} and published_at is null returning id)
      delete from filehub_timesheet_rows where batch_id = (select id from batch)`;
  }

  async inDoubt(): Promise<BatchInDoubt[]> {
    return await this.sql<BatchInDoubt[]>`
      select id, sender, destination, file_name as "fileName" from filehub_timesheet_batches
      where published_at is null and (feed = ${this.feed} or destination = ${this.destination})`;
  }

  /** The delivery of this very file, by a run that died before it could say so. */
  async unrecordedDelivery(file: IncomingFile): Promise<Delivery | undefined> {
    const [batch] = await this.sql`
      select summary, report from filehub_timesheet_batches
      where arrival_id = ${file.id} and sha256 = ${file.sha256} and published_at is not null
      order by id desc limit 1`;
    return batch && { file, summary: batch.summary, report: batch.report ?? undefined };
  }
}

function numbersInDay(rows: Row[], known: KnownRow[]): number[] {
  const last = new Map<string, number>();
  for (const row of known) last.set(dayKey(row), Math.max(row.numberInDay, last.get(dayKey(row)) ?? 0));
  return rows.map(dayKey).map((day) => last.set(day, (last.get(day) ?? 0) + 1).get(day)!);
}
