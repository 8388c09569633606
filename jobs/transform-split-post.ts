import { runFileJob } from "../lib/commands/job.ts";
import { transformAndPost } from "../lib/transform/handler.ts";

await runFileJob(
  "transform",
  "Collects XML files, transforms them with XSLT, splits the result into parts and posts those to a web service.",
  transformAndPost,
);
