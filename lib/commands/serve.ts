import { Settings } from "../settings/settings.ts";
import { serveUntilStopped } from "../web/server.ts";
import { runCommand } from "./command.ts";

await runCommand({
  usage: "serve",
  help: "Runs the jobs on their schedules, takes triggers over HTTP, and shows the operator's page.\n",
}, async ({ config }) => serveUntilStopped(await Settings.load(config)));
