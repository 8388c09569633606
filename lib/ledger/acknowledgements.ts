/** The answers that partners are owed for their files. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import type { Interchange } from "../formats/edi/answers.ts";
import { isOpenProblem } from "./files.ts";
import type { Run } from "./run.ts";

export interface DueAcknowledgement {
  id: string;
  name: string;
  outcome: "processed" | "rejected";
  reason: string;
  report: string | null;
  sha256: string | null;
  decidedAt: Date;
  interchanges: Interchange[];
  /** Where it goes, once it lies whole on the server under its temporary name. */
  path: string | null;
}

/** The sender may have replaced a file since the attempt before. One that is owed nothing counts as answered. */
export async function recordOwed(
  sql: Sql,
  files: { id: string; interchanges: Interchange[]; isOwed: boolean }[],
): Promise<void> {
  await sql`
    insert into filehub_acknowledgements as owed (arrival_id, interchanges, sent_at)
    select id, interchanges, case when not "isOwed" then now() end
    from jsonb_to_recordset(${asJson(sql, files)}) files (id bigint, interchanges jsonb, "isOwed" boolean)
    on conflict (arrival_id) do update set interchanges = excluded.interchanges, sent_at = excluded.sent_at
    where owed.path is null`;
}

/** Adds the files that were rejected unread since the job's last good run, as for their size or by an operator. */
export async function recordOwedUnread({ id, job, database: { sql } }: Run, feed: string): Promise<void> {
  await sql`
    insert into filehub_acknowledgements (arrival_id)
    select id from filehub_arrivals
    where feed = ${feed} and ${isOpenProblem(sql)} and outcome = 'rejected' and decided_at >= least(
      (select started_at from filehub_runs where id = ${id}),
      (select finished_at from filehub_runs where job = ${job} and status = 'succeeded' order by started_at desc limit 1)
    )
    order by id on conflict do nothing`;
}

export async function dueAcknowledgements(sql: Sql, feed: string, limit: number): Promise<DueAcknowledgement[]> {
  return await sql<DueAcknowledgement[]>`
    select id, name, outcome, reason, report, sha256, decided_at as "decidedAt", interchanges, owed.path
    from filehub_acknowledgements owed join filehub_arrivals on id = arrival_id
    where sent_at is null and feed = ${feed} and outcome in ('processed', 'rejected')
    order by arrival_id limit ${limit}`;
}

export async function controlNumbers(sql: Sql, count: number): Promise<number[]> {
  const rows = await sql`select nextval('filehub_control_numbers')::int from generate_series(1, ${count}::int)`
    .values();
  return rows.flat();
}

export async function recordWritten(sql: Sql, written: { id: string; path: string }[]): Promise<void> {
  await sql`
    update filehub_acknowledgements set path = written.path
    from jsonb_to_recordset(${asJson(sql, written)}) written (id bigint, path text) where arrival_id = written.id`;
}

export async function recordAcknowledged(sql: Sql, ids: string[]): Promise<void> {
  await sql`update filehub_acknowledgements set sent_at = now(), interchanges = '[]' where arrival_id = any (${ids}::bigint[])`;
}
