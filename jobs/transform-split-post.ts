import { runFileJob } from "../lib/cli/run-job.ts";
import type { FileJob } from "../lib/pipeline/job.ts";
import { transformDestination } from "../lib/settings/posting.ts";
import { type TransformFeed, transformFeed } from "../lib/settings/transform.ts";
import { checkTransform } from "../lib/transform/check.ts";
import { transformAndPost } from "../lib/transform/handler.ts";
import { previewTransform } from "../lib/transform/preview.ts";

export const transform: FileJob<TransformFeed> = {
  name: "transform",
  help: "Collects XML files, transforms them with XSLT, splits the result into parts and posts those to a web service.",
  keys: transformFeed,
  destination: transformDestination,
  claimSize: 1,
  keepsOrder: true,
  preview: (upload, feed, settings) => previewTransform(settings, feed, upload),
  open: transformAndPost,
  doctor: (feed, settings) => checkTransform(settings, feed),
};

if (import.meta.main) await runFileJob(transform);
