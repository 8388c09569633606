import { openDatabase } from "../lib/database/database.ts";
import { SettingsError } from "../lib/errors.ts";
import { retryFile } from "../lib/pipeline/retry.ts";
import { loadSettings } from "../jobs/all.ts";
import { findRejected } from "../lib/cli/rejected-file.ts";
import { printJson, runCommand } from "../lib/cli/command.ts";
import { acceptChanges } from "../lib/orders/accept.ts";

await runCommand({
  usage: "retry --feed NAME [--accept-changes] FILE_NAME",
  help: `Puts the latest rejected file of that name back in the feed's folder, with its markers, ready for the next run.

  --feed NAME     the feed that rejected it
  --accept-changes
                  let it change the stored orders for which it was rejected`,
  options: { feed: { type: "string" }, "accept-changes": { type: "boolean" } },
  arguments: [1, 1],
}, async ({ config, feed, json, "accept-changes": acceptsChanges }, [name]) => {
  if (!feed) throw new SettingsError("Name the feed: filehub retry --feed NAME FILE_NAME");
  const settings = await loadSettings(config);
  const job = settings.jobOf(feed);
  await using database = await openDatabase(settings.database);
  const file = await findRejected(database.sql, feed, name);
  await (acceptsChanges ? acceptChanges : retryFile)(settings, database, file.id);
  if (json) printJson({ id: file.id, feed, name: file.name, retried: true });
  else console.log("%s", `${file.name} is back, ready for the next run of ${job}`);
});
