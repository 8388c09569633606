import { loadSettings } from "../jobs/all.ts";
import { printJson, runCommand } from "../lib/cli/command.ts";
import { openDatabase } from "../lib/database/database.ts";
import { SettingsError } from "../lib/errors.ts";
import { setAside } from "../lib/pipeline/retry.ts";

await runCommand({
  usage: "reject --feed NAME FILE_NAME",
  help: `Sets aside a file that keeps failing, so that the feed's later files can go. \`filehub retry\` brings it back.

  --feed NAME     the feed that holds it`,
  options: { feed: { type: "string" } },
  arguments: [1, 1],
}, async ({ config, feed, json }, [name]) => {
  if (!feed) throw new SettingsError("Name the feed: filehub reject --feed NAME FILE_NAME");
  const settings = await loadSettings(config);
  await using database = await openDatabase(settings.database);
  const { files, exitCode } = await setAside(settings, database, feed, name);
  if (json) printJson({ files });
  else console.log("%s", `${name} is set aside`);
  return exitCode;
});
