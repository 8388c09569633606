import { runFileJob } from "../lib/cli/run-job.ts";
import type { LoadedMapper } from "../lib/orders/mapper.ts";
import type { FileJob, Handler } from "../lib/pipeline/job.ts";
import { type IntakeFeed, intakeFeed } from "../lib/settings/intake.ts";
import type { Settings } from "../lib/settings/settings.ts";

export const intake: FileJob<IntakeFeed> = {
  name: "intake",
  help:
    "Waits until suppliers' order files have fully arrived, maps them onto one Order, stores them and archives them.",
  keys: intakeFeed,
  claimSize: 100,

  async open(run, feed) {
    const [mapper, { readOrders }, { commitFiles, commitTogether }, { assertNotRenamed }] = await Promise.all([
      mapperOf(feed, run.settings),
      import("../lib/orders/read.ts"),
      import("../lib/orders/intake.ts"),
      import("../lib/orders/renamed-feed.ts"),
    ]);
    await assertNotRenamed(run, feed, mapper);
    const handler: Handler = {
      deliver: (file) =>
        // One transaction holds all of a file, and commits only once the file has arrived whole.
        commitFiles(run, feed, [file], (store, [intake]) =>
          file.eachDocument(async (document) => {
            // New orders are inserted while the rest is being read.
            const reading = await readOrders(document, mapper, feed, store.open(intake, document.member));
            // Those that are stored already are then skipped, changed or cancelled, or they reject the file.
            await store.settle();
            intake.reading.add(reading, document);
          })),
      deliverTogether: (files) => commitTogether(run, feed, mapper, files),
    };
    if (!feed.acknowledge) return handler;
    return (await import("../lib/pipeline/acknowledging.ts")).acknowledging(handler, run, feed);
  },

  async tidy(run, feed) {
    if (!feed.acknowledge) return;
    await (await import("../lib/notify/acknowledge.ts")).sendAcknowledgements(run, feed, feed.acknowledge);
  },

  async preview(upload, feed, settings) {
    const { readWholeOrders } = await import("../lib/orders/read.ts");
    return await readWholeOrders(upload, await mapperOf(feed, settings), feed);
  },

  async doctor(feed, settings) {
    const { format, supplier } = await mapperOf(feed, settings);
    const found = `the mapper reads ${format.toUpperCase()} from ${feed.supplier ?? supplier}`;
    if (!feed.acknowledge) return found;
    return `${found}; ${await (await import("../lib/notify/acknowledge.ts")).checkFolder(
      settings,
      feed,
      feed.acknowledge,
    )}`;
  },
};

async function mapperOf(feed: IntakeFeed, settings: Settings): Promise<LoadedMapper> {
  return await (await import("../lib/orders/load-mapper.ts")).mapperOf(feed, settings);
}

if (import.meta.main) await runFileJob(intake);
