/** One pass over a job's feeds. Servers are polled side by side, so that a dead one holds up no other. */
import { openServer } from "../servers/open.ts";
import type { Server } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";
import { archiveFiles } from "../loop/archive.ts";
import { type FeedPoll, recordPolls } from "../ledger/polls.ts";
import { claimUnarchived } from "../loop/decided.ts";
import { findReadyFiles, type ReadyFile } from "../loop/gate.ts";
import type { FileJob } from "./job.ts";
import type { Run } from "../ledger/run.ts";
import type { FolderPoll } from "../loop/poll.ts";
import type { RunResult } from "../ledger/run-result.ts";
import { takeFiles } from "../loop/take.ts";

export async function pollFeeds(run: Run, result: RunResult, job: FileJob, feeds: Feed[]): Promise<void> {
  await using resources = new AsyncDisposableStack();
  const servers = new Map<string, Server>();
  const unmatched = new Map<string, string[]>();
  const suspects: { poll: FolderPoll; files: ReadyFile[] }[] = [];

  async function pollFeed(feed: Feed): Promise<void> {
    const handler = await job.open(run, feed);
    resources.defer(() => run.signal.aborted ? undefined : job.tidy?.(run, feed));
    resources.defer(() => handler[Symbol.asyncDispose]?.());
    const settings = run.settings.server(feed.server);
    if (settings.scheme === "http") {
      return (await import("../loop/poll-url.ts")).pollUrl({ run, result, feed, job, handler }, settings);
    }
    const server = servers.getOrInsertComputed(
      feed.server,
      (name) => resources.adopt(openServer(run.settings, name, settings), (server) => server.close()),
    );
    const poll = { run, result, feed, job, handler, server };
    await archiveFiles(poll, await claimUnarchived(poll));
    const found = await findReadyFiles(poll);
    unmatched.set(feed.name, found.unmatched);
    suspects.push(...suspectGroups(found.ready).map((files) => ({ poll, files })));
    await takeFiles(poll, found.ready.filter(({ crashes }) => crashes === 0));
  }

  await Promise.all(Array.from(Map.groupBy(feeds, ({ server }) => server).values(), async (feeds) => {
    for (const feed of feeds) {
      if (!run.signal.aborted) await pollFeed(feed).catch((error) => result.addError(error, feed.name));
    }
  }));
  suspects.sort((a, b) => a.files[0].crashes - b.files[0].crashes);
  for (const { poll, files } of suspects) await takeFiles(poll, files);
  if (!run.signal.aborted) await recordPolls(run.database.sql, pollsOf(result, feeds, unmatched));
}

/**
 * A file that was held when a run died may be what killed it, so it goes last, to block no other. One death is usually
 * a plain kill, which leaves hundreds of such files. Only after a second do they go alone, to find the culprit.
 */
function suspectGroups(files: ReadyFile[]): ReadyFile[][] {
  const suspects = files.filter(({ crashes }) => crashes > 0);
  return [...Map.groupBy(suspects, (file) => file.crashes === 1 ? "once" : file).values()];
}

function pollsOf(result: RunResult, feeds: Feed[], unmatched: Map<string, string[]>): FeedPoll[] {
  const failures = [...result.errors, ...result.files.filter(({ outcome }) => outcome === "failed")];
  return feeds.map(({ name }) => ({
    name,
    error: failures.find(({ feed }) => feed === name)?.reason,
    unmatched: unmatched.get(name) ?? [],
  }));
}
