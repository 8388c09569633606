/** Lets an operator accept the changes for which one file was rejected. */
import type { Database, Sql } from "../database/database.ts";
import { filesById } from "../ledger/files.ts";
import { storedFile } from "../ledger/retries.ts";
import type { IncomingFile } from "../pipeline/job.ts";
import { retryFile } from "../pipeline/retry.ts";
import type { Settings } from "../settings/settings.ts";
import { Refused } from "../sources/source.ts";
import { holdsChanges } from "./store/outcomes.ts";

export { holdsChanges };

/** Puts the file back, and the next run stores it. That holds for this content alone. */
export async function acceptChanges(settings: Settings, database: Database, id: string): Promise<void> {
  const { sql } = database;
  const [file, [details]] = await Promise.all([storedFile(sql, id), filesById(sql, [id])]);
  if (!file) throw new Refused(`The ledger has no file ${id}`);
  if (file.obstacle) throw new Refused(`${file.name} ${file.obstacle}`);
  if (!holdsChanges(details.report)) {
    throw new Refused(`${file.name} was not rejected for a change that can be accepted`);
  }
  // This comes first, since a run may take the file as soon as it is back.
  await sql`insert into filehub_accepted_files values (${file.place}, ${file.sha256}) on conflict do nothing`;
  await retryFile(settings, database, id);
}

export async function acceptedAmong(sql: Sql, files: IncomingFile[]): Promise<Set<IncomingFile>> {
  const rows = await sql`
    select file_place as place, sha256 from filehub_accepted_files
    where file_place = any (${files.map(({ place }) => place)}::bigint[])`;
  const accepted = new Set<IncomingFile>();
  for (const { place, sha256 } of rows) {
    const file = files.find((file) => file.place === place)!;
    await file.arrived();
    if (file.sha256 === sha256) accepted.add(file);
  }
  return accepted;
}
