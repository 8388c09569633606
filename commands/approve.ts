import { loadSettings } from "../jobs/all.ts";
import { printJson, runCommand } from "../lib/cli/command.ts";
import { findRejected } from "../lib/cli/rejected-file.ts";
import { openDatabase } from "../lib/database/database.ts";
import { SettingsError } from "../lib/errors.ts";
import { recordAction } from "../lib/ledger/problems.ts";
import { retryFile } from "../lib/pipeline/retry.ts";
import { approveCorrections, heldCorrections } from "../lib/timesheets/approval.ts";

await runCommand({
  usage: "approve --feed NAME FILE_NAME [--dry-run]",
  help: `Prints what a quarantined timesheet would change, and lets the next run publish it with those corrections.

  --feed NAME     the feed that quarantined it
  --dry-run       only print the changes`,
  options: { "feed": { type: "string" }, "dry-run": { type: "boolean" } },
  arguments: [1, 1],
}, async ({ config, feed, json, "dry-run": isDryRun }, [name]) => {
  if (!feed) throw new SettingsError("Name the feed: filehub approve --feed NAME FILE_NAME");
  const settings = await loadSettings(config);
  await using database = await openDatabase(settings.database);
  const file = await findRejected(database.sql, feed, name);
  const corrections = await heldCorrections(database.sql, file.id);
  if (!corrections) {
    throw new Error(`${file.name} was not quarantined for its corrections; its report gives the reason`);
  }
  if (!isDryRun) {
    await approveCorrections(database.sql, file.id);
    await retryFile(settings, database, file.id);
    await recordAction(database.sql, file.id, "Approved its corrections");
  }
  const outcome = isDryRun ? "Nothing was approved" : `The next run of timesheets publishes ${file.name}`;
  if (json) printJson({ id: file.id, feed, name: file.name, corrections, approved: !isDryRun });
  else console.log("%s", [...corrections, "", outcome].join("\n"));
});
