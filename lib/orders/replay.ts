/** Reads a delivered file again with today's mapper. Orders that come out otherwise get a new version. */
import { array } from "../database/array.ts";
import type { Database, Sql } from "../database/database.ts";
import { filesById } from "../ledger/files.ts";
import { resolveProblems } from "../ledger/problems.ts";
import { originalOf } from "../pipeline/original.ts";
import { UnwrappedUpload, wrapperKeys } from "../pipeline/upload.ts";
import { intakeFeed } from "../settings/intake.ts";
import type { Settings } from "../settings/settings.ts";
import { Refused } from "../sources/source.ts";
import { andMore, counted, quote } from "../text.ts";
import { type FileIntake, intakeOf, resultOf } from "./intake.ts";
import { mapperOf } from "./load-mapper.ts";
import { readOrders } from "./read.ts";
import { withOrderStore } from "./store/transaction.ts";

const MAX_NAMED = 100;

export interface Replay {
  summary: string;
  /** Lines that say what changed, and what was left out or left alone. */
  differences: string[];
}

/** Ends a dry run's transaction, which did all that a real one does. */
class RolledBack extends Error {
  constructor(readonly replay: Replay) {
    super();
  }
}

/** It throws a `Rejection`, and changes nothing, if today's mapper rejects the file. */
export async function replayFile(
  settings: Settings,
  database: Database,
  id: string,
  { dryRun = false } = {},
): Promise<Replay> {
  const [details] = await filesById(database.sql, [id]);
  if (details && (details.outcome !== "processed" || !settings.has("intake", details.feed))) {
    throw new Refused(`${details.name} is not a delivered file of orders, so it cannot be replayed`);
  }
  const original = await originalOf(settings, database.sql, id);
  using copy = original.copy;
  const { file } = original;
  const feed = settings.feed(file.feed, intakeFeed);
  const mapper = await mapperOf(feed, settings);
  using upload = new UnwrappedUpload(file.name, await copy.content, wrapperKeys(feed, settings));
  try {
    return await withOrderStore(database, { feed: feed.name }, async (store, sql) => {
      const [{ ids }] = await sql`select json_agg(id) as ids from orders where arrival_id = ${id}`;
      const intake = { ...intakeOf(file, feed, "replay"), unseen: new Set<number>(ids) };
      await upload.eachDocument(async (document) => {
        const reading = await readOrders(document, mapper, feed, store.open(intake, document.member));
        await store.settle();
        intake.reading.add(reading, document);
      });
      const replay = await describe(sql, intake, intake.unseen);
      if (dryRun) throw new RolledBack(replay);
      if (!resultOf(intake).report) await resolveProblems(sql, [id], "A replay read all of it");
      return replay;
    });
  } catch (error) {
    if (error instanceof RolledBack) return error.replay;
    throw error;
  }
}

async function describe(sql: Sql, intake: FileIntake, unseen: Set<number>): Promise<Replay> {
  const { summary, report } = resultOf(intake);
  const rows = await sql`
    select order_id from orders where id = any (${array([...unseen].slice(0, MAX_NAMED))}::text::bigint[]) order by id`;
  const names = [...rows.map((row) => quote(row.order_id)), ...andMore(unseen.size, MAX_NAMED)].join(", ");
  return {
    summary,
    differences: [
      ...intake.outcomes.describeDifferences(),
      ...intake.outcomes.describeNew(),
      ...report?.split("\n") ?? [],
      ...names
        ? [`${counted(unseen.size, "order")} that the mapper no longer finds in this file, left as stored: ${names}`]
        : [],
    ],
  };
}
