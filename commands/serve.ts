import { loadSettings } from "../jobs/all.ts";
import { serveUntilStopped } from "../lib/web/server.ts";
import { runCommand } from "../lib/cli/command.ts";

await runCommand({
  usage: "serve",
  help: "Runs the jobs on their schedules, takes triggers over HTTP, and shows the operator's page.\n",
}, async ({ config }) => serveUntilStopped(await loadSettings(config)));
