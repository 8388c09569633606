import type postgres from "postgres";
import { SettingsError } from "../errors.ts";
import type { Sql } from "./interface.ts";

const FOLDER = new URL("../../sql/", import.meta.url);
const UNDEFINED_TABLE = "42P01";

/** Applies the files of sql/ that the database has not seen, in one transaction. */
export async function migrate(sql: postgres.Sql): Promise<void> {
  const names = Array.from(Deno.readDirSync(FOLDER), (entry) => entry.name).filter((name) => name.endsWith(".sql"));
  if ((await unapplied(sql, names)).length === 0) return;
  await sql.begin(async (transaction) => {
    await assertUnicode(transaction);
    await transaction`select pg_advisory_xact_lock(hashtextextended('filehub migrations', 0))`;
    await transaction`
      create table if not exists filehub_migrations (
        version integer primary key,
        applied_at timestamptz not null default now()
      )`;
    // Asked again, since another process may have held the lock.
    for (const name of await unapplied(transaction, names)) {
      await transaction.unsafe(await Deno.readTextFile(new URL(name, FOLDER)));
      await transaction`insert into filehub_migrations (version) values (${parseInt(name)})`;
    }
  });
}

/** In any other encoding, a file with a character that it lacks would fail on every run. */
async function assertUnicode(sql: Sql): Promise<void> {
  const [{ server_encoding: encoding }] = await sql`show server_encoding`;
  if (["UTF8", "SQL_ASCII"].includes(encoding)) return;
  throw new SettingsError(`The database's encoding is ${encoding}; create it with ENCODING 'UTF8'`);
}

/** One round trip, since every command starts with it. Inside a transaction, the table must exist. */
async function unapplied(sql: Sql, names: string[]): Promise<string[]> {
  const rows = await sql`select version from filehub_migrations`
    .catch((error) => error.code === UNDEFINED_TABLE ? [] : Promise.reject(error));
  const applied: number[] = rows.map((row) => row.version);
  const known = names.map((name) => parseInt(name));
  const newer = applied.find((version) => !known.includes(version));
  if (newer !== undefined) {
    throw new SettingsError(`The database's schema (version ${newer}) is newer than this filehub; upgrade filehub`);
  }
  return names.filter((name) => !applied.includes(parseInt(name))).sort();
}
