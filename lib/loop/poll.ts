import type { Feed } from "../settings/feed.ts";
import type { Server } from "../servers/server.ts";
import type { FileJob, Handler } from "../pipeline/job.ts";
import type { Run } from "../ledger/run.ts";
import type { RunResult } from "../ledger/run-result.ts";

/** One feed's share of a run. */
export interface Poll {
  run: Run;
  result: RunResult;
  feed: Feed;
  job: FileJob;
  handler: Handler;
}

export interface FolderPoll extends Poll {
  server: Server;
}

/** How many files a poll works on at once, and so about how many requests a server has in flight. */
export const FILES_IN_FLIGHT = 100;
