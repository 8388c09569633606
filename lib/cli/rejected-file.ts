import type { Sql } from "../database/database.ts";
import { historyOf } from "../ledger/files.ts";

/** The latest file of this name that the feed has rejected. */
export async function findRejected(sql: Sql, feed: string, name: string): Promise<{ id: string; name: string }> {
  const rejected = (await historyOf(sql, name, feed)).filter(({ outcome }) => outcome === "rejected");
  const file = rejected.find((file) => file.name === name) ?? rejected[0];
  if (file) return file;
  throw new Error(`The feed ${feed} has rejected no file named ${name}; \`filehub status NAME\` finds a file`);
}
