import type postgres from "postgres";
import { reasonOf, SettingsError } from "../errors.ts";
import { migrate } from "./migrate.ts";

/** Where a query can run: the pool, or a transaction. */
export type Sql = postgres.ISql;

export interface Database extends AsyncDisposable {
  /** On the embedded database a transaction holds up every other query, also this process's own. */
  sql: postgres.Sql;
  /** Takes a lock that all workers share and that ends with this process, unless someone holds it. */
  tryLock(name: string): Promise<AsyncDisposable | undefined>;
  /** Fires when the connection that holds the locks breaks, so that others may now have them. */
  locksLost: AbortSignal;
  /** Does the housekeeping that a server would do by itself, if it is due. */
  tidy?(): Promise<void>;
}

/** Opens PostgreSQL by its URL or the embedded database by its folder, and brings the schema up to date. */
export async function openDatabase(address: string | URL): Promise<Database> {
  const database = typeof address === "string"
    ? await (await import("./embedded.ts")).openEmbedded(address)
    : (await import("./postgresql.ts")).openPostgresql(address);
  try {
    await migrate(database.sql);
    return database;
  } catch (error) {
    await database[Symbol.asyncDispose]();
    if (error instanceof SettingsError) throw error;
    throw new Error(`Cannot open the database: ${reasonOf(error)}`, { cause: error });
  }
}
