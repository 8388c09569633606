import { Rejection, SettingsError } from "../errors.ts";
import { reasonOf } from "../secrets.ts";
import { type FileJob, Settings } from "../settings/settings.ts";
import { tooLarge } from "../loop/fetch.ts";
import { assertFile, printJson, runCommand } from "./command.ts";

const previews: Record<FileJob, (settings: Settings, feed: string, path: string) => Promise<unknown>> = {
  intake: async (settings, feed, path) =>
    (await import("../orders/preview.ts")).previewOrders(settings, settings.feed("intake", feed), path),
  transform: async (settings, feed, path) =>
    (await import("../transform/preview.ts")).previewTransform(settings, settings.feed("transform", feed), path),
  timesheets: async (settings, feed, path) =>
    (await import("../timesheets/preview.ts")).previewTimesheet(settings, settings.feed("timesheets", feed), path),
};

await runCommand({
  usage: "preview --feed NAME FILE",
  help: `Prints what would become of a local file, as JSON. It opens no database or server, and exits with 1 if the file
would be rejected.

  --feed NAME     the feed whose settings apply`,
  options: { feed: { type: "string" } },
  arguments: [1, 1],
}, async (flags, [path]) => {
  if (!flags.feed) throw new SettingsError("Name the feed: filehub preview --feed NAME FILE");
  const settings = await Settings.load(flags.config);
  const job = settings.jobOf(flags.feed);
  const feed = settings.feed(job, flags.feed);
  const size = await assertFile(path);
  try {
    if (size > feed.max_file_bytes) throw tooLarge(feed);
    printJson(await previews[job](settings, feed.name, path));
  } catch (error) {
    if (error instanceof Rejection) {
      printJson({ outcome: "rejected", reason: reasonOf(error), problems: error.details.map(reasonOf) });
    }
    throw error;
  }
});
