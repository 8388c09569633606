/** The contractors who may be paid. A roster that is empty or cannot be read is our fault, and no file is blamed. */
import { type Database, openDatabase } from "../database/database.ts";
import { reasonOf, Rejection } from "../errors.ts";
import { Fields } from "../formats/fields.ts";
import type { Run } from "../ledger/run.ts";
import type { Settings } from "../settings/settings.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";

const QUERY_TIMEOUT = "30s";
/** A run asks each query once, however many feeds have it. */
const answersByRun = new WeakMap<Run, Map<string, Promise<string[]>>>();

export async function readRoster(settings: Settings, feed: TimesheetFeed, run?: Run): Promise<Set<string>> {
  const { roster } = feed;
  if (Array.isArray(roster)) return new Set(roster);
  const answers = run ? answersByRun.getOrInsert(run, new Map()) : new Map<string, Promise<string[]>>();
  const ids = typeof roster === "string"
    ? fromFile(settings.resolve(roster))
    : answers.getOrInsertComputed(roster.query, (query) => fromQuery(query, settings, run?.database));
  try {
    if ((await ids).length === 0) throw new Error("it lists no contractor");
    return new Set(await ids);
  } catch (cause) {
    if (typeof roster !== "string") throw new Error(`The roster's query failed: ${reasonOf(cause)}`, { cause });
    throw settings.error(["timesheets", feed.name, "roster"], `cannot be read from ${roster}: ${reasonOf(cause)}`);
  }
}

async function fromFile(path: string): Promise<string[]> {
  const mapper = { file: path, format: "csv", fields: { id: "contractor_id" } } as const;
  const fields = new Fields<"id">(mapper, { name: path, content: { path } });
  const ids: string[] = [];
  for await (const records of fields.batches({ filled: ["id"] })) {
    for (const record of records) {
      const id = record.fault ? undefined : fields.code(record, "id", "a contractor's id");
      if (!id) throw Rejection.of(fields.problems[0] ?? { line: record.line, message: record.fault });
      ids.push(id);
    }
  }
  return ids;
}

async function fromQuery(query: string, settings: Settings, database?: Database): Promise<string[]> {
  await using opened = database ? undefined : await openDatabase(settings.database);
  const rows = await (database ?? opened!).sql.begin("read only", async (sql) => {
    await sql`select set_config('statement_timeout', ${QUERY_TIMEOUT}, true)`;
    // As a subquery with a parameter it can only be one statement, which cannot end the read-only transaction.
    const select = `select id::text from (${query.replace(/[;\s]+$/, "")}\n) roster (id) where $1`;
    return await sql.unsafe<{ id: string | null }[]>(select, [true]);
  });
  return rows.map(({ id }) => id?.trim() ?? "").filter(Boolean);
}
