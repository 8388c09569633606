import { join } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { workFolder } from "../work-folder.ts";

const MAX_IN_MEMORY = 100_000;

interface Disk {
  path: string;
  database: DatabaseSync;
  select: StatementSync;
  upsert: StatementSync;
}

/** A map of strings in flat memory: past a size, its entries move to a temporary SQLite file. */
export class SpillingMap implements Disposable {
  private recent = new Map<string, string>();
  private disk?: Disk;

  get(key: string): string | undefined {
    return this.recent.get(key) ?? this.disk?.select.get(key)?.value as string | undefined;
  }

  set(key: string, value: string): void {
    if (this.recent.set(key, value).size >= MAX_IN_MEMORY) this.spill();
  }

  *[Symbol.iterator](): Generator<[key: string, value: string]> {
    if (!this.disk) return yield* this.recent;
    this.spill();
    for (const { key, value } of this.disk.database.prepare("select * from entries").iterate()) {
      yield [key as string, value as string];
    }
  }

  [Symbol.dispose](): void {
    if (!this.disk) return;
    this.disk.database.close();
    Deno.removeSync(this.disk.path);
  }

  private spill(): void {
    const { database, upsert } = this.disk ??= openDisk();
    database.exec("begin");
    for (const [key, value] of this.recent) upsert.run(key, value);
    database.exec("commit");
    this.recent.clear();
  }
}

function openDisk(): Disk {
  const path = join(workFolder(), `${crypto.randomUUID()}.sqlite`);
  const database = new DatabaseSync(path);
  database.exec("pragma journal_mode = off; pragma synchronous = off; pragma locking_mode = exclusive");
  database.exec("create table entries (key text primary key, value text) without rowid");
  return {
    path,
    database,
    select: database.prepare("select value from entries where key = ?"),
    upsert: database.prepare("replace into entries values (?, ?)"),
  };
}
