import type { Sql } from "../database/database.ts";
import { assertClaimed } from "../ledger/deliveries.ts";
import type { IncomingFile } from "../pipeline/job.ts";

export interface Receipt {
  part: number;
  parts: number;
  sha256: string;
}

export async function receiptsOf(sql: Sql, file: IncomingFile): Promise<Receipt[]> {
  // A rejected file that an operator puts back is a new arrival, and goes on where the old one stopped.
  await sql`
    update filehub_parts p set arrival_id = present.id
    from filehub_arrivals earlier, filehub_arrivals present
    where present.id = ${file.id} and earlier.id = p.arrival_id and p.file_sha256 = ${file.sha256}
      and earlier.feed = present.feed and earlier.name = present.name and earlier.retried_at is not null
      and not exists (select from filehub_parts where arrival_id = present.id)`;
  return await sql<Receipt[]>`
    select part, parts, sha256 from filehub_parts
    where arrival_id = ${file.id} and file_sha256 = ${file.sha256}
    order by part`;
}

/** Throws if the file is no longer this run's, so that no further part is sent. */
export async function addReceipt(sql: Sql, file: IncomingFile, { part, parts, sha256 }: Receipt): Promise<void> {
  await sql`
    insert into filehub_parts (arrival_id, file_sha256, part, parts, sha256)
    values (${file.id}, ${file.sha256}, ${part}, ${parts}, ${sha256})
    on conflict do nothing`;
  await assertClaimed(sql, file);
}

export async function forgetReceipts(sql: Sql, file: IncomingFile): Promise<void> {
  await sql`delete from filehub_parts where arrival_id = ${file.id}`;
}
