import { runFileJob } from "../lib/cli/run-job.ts";
import type { FileJob } from "../lib/pipeline/job.ts";
import { orderIntake } from "../lib/orders/intake.ts";
import { loadMapper } from "../lib/orders/mapper.ts";
import { previewOrders } from "../lib/orders/preview.ts";
import { type IntakeFeed, intakeFeed } from "../lib/settings/intake.ts";

export const intake: FileJob<IntakeFeed> = {
  name: "intake",
  help:
    "Waits until suppliers' order files have fully arrived, maps them onto one Order, stores them and archives them.",
  keys: intakeFeed,
  claimSize: 100,
  preview: (upload, feed, settings) => previewOrders(settings, feed, upload),
  open: orderIntake,
  async doctor(feed, settings) {
    const { format, supplier } = await loadMapper(settings.resolve(feed.mapper));
    return `the mapper reads ${format.toUpperCase()} from ${supplier}`;
  },
};

if (import.meta.main) await runFileJob(intake);
