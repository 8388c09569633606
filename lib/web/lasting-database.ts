import { type Database, openDatabase } from "../database/database.ts";
import { reapDeadRuns } from "../ledger/runs.ts";

/** The database, for a process that outlives its outages: it is opened when needed, and again once it was lost. */
export class LastingDatabase implements AsyncDisposable {
  #database?: Promise<Database>;
  #reaping?: Promise<void>;

  constructor(private address: string | URL) {}

  /** Resolves once the database before has been let go, which waits for the runs that depend on this process. */
  async moveTo(address: string | URL): Promise<void> {
    if (String(address) === String(this.address)) return;
    this.address = address;
    await this[Symbol.asyncDispose]();
  }

  open(): Promise<Database> {
    return this.#database ??= openDatabase(this.address).then((database) => {
      database.locksLost.addEventListener("abort", () => this[Symbol.asyncDispose]());
      return database;
    }, (error) => {
      this.#database = undefined;
      throw error;
    });
  }

  /** Opens it with no dead run shown as running. Requests that come together share one sweep. */
  async current(): Promise<Database> {
    const database = await this.open();
    await (this.#reaping ??= reapDeadRuns(database).finally(() => this.#reaping = undefined));
    return database;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const database = this.#database;
    this.#database = undefined;
    await database?.then((open) => open[Symbol.asyncDispose](), () => {});
  }
}
