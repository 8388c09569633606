/** The first screen: did every partner's files come? */
import { html } from "hono/html";
import { andMore, clipped, counted, grouped, today } from "../../text.ts";
import { recentDays } from "../../ledger/counts.ts";
import { type FeedStatus, feedStatuses } from "../../ledger/feeds.ts";
import type { JobStatus, RunReport } from "../../ledger/jobs.ts";
import { type UnmatchedFiles, unmatchedFiles } from "../../status/unmatched.ts";
import { type Hub, liveJobs } from "../hub.ts";
import { chart } from "./chart.ts";
import { layout } from "./layout.ts";
import { badge, below, fileLink, type Html, linkTo, runButton, table, time } from "./parts.ts";

const MAX_PROBLEM_LENGTH = 200;
const MAX_UNMATCHED_LISTED = 10;
const RELOAD_SECONDS = 2;

/** `run` is the one that the visitor has just started. The page reloads until it ends. */
export async function feedsPage(hub: Hub, run?: RunReport): Promise<Html> {
  const { settings } = hub;
  const { sql } = await hub.ledger.current();
  const [feeds, jobs, unmatched] = await Promise.all([
    feedStatuses(sql, settings),
    liveJobs(hub, sql),
    unmatchedFiles(sql, settings),
  ]);
  const { timezone } = settings;
  const days = await recentDays(sql, feeds.map(({ name }) => name), today(timezone));
  const running = jobs.filter(({ isRunning }) => isRunning).map(({ job }) => job);
  const feedTable = table(feeds, [
    { title: "Feed", kind: "lead", cell: ({ name, job }) => [filesLink(name, { feed: name }), below(job)] },
    { title: "State", kind: "wide", cell: stateOf },
    {
      title: "Last file",
      cell: ({ lastFile }) => lastFile ? [fileLink(lastFile), below(time(lastFile.firstSeenAt, timezone))] : "none yet",
    },
    { title: "Next due", cell: ({ nextDueAt }) => time(nextDueAt, timezone) },
    { title: "Last 14 days", cell: ({ name }) => chart(days.get(name)!) },
    {
      title: "",
      kind: "end",
      cell: ({ job, name }) => runButton(job, { feed: name, isRunning: running.includes(job) }),
    },
  ], "The settings have no feed yet.");
  const reloadSeconds = run?.status === "running" ? RELOAD_SECONDS : undefined;
  return layout(
    { title: "Feeds", section: "Feeds", timezone, reloadSeconds },
    html`
      <h1>${headline(feeds)}</h1>
      ${run && runNotice(run)} ${feedTable} ${unmatched.length > 0 && unmatchedList(unmatched)}
      <h2>Jobs</h2>
      ${jobTable(hub, jobs)}
    `,
  );
}

function headline(feeds: FeedStatus[]): string {
  const troubled = feeds.filter(({ problem }) => problem).length;
  if (troubled > 0) return `${troubled} of ${counted(feeds.length, "feed")} need${troubled === 1 ? "s" : ""} attention`;
  return feeds.some(({ state }) => state === "ok") ? "No feed needs attention" : "No feed has been polled yet";
}

function filesLink(label: string, query: object): Html {
  return html`<a href="${linkTo("/files", query)}">${label}</a>`;
}

function stateOf(feed: FeedStatus): Html {
  const heldUp = (["failed", "waiting"] as const).filter((outcome) => feed[outcome] > 0).map((outcome) =>
    html`
      <small>${filesLink(`${grouped(feed[outcome])} ${outcome}`, { feed: feed.name, outcome })}</small>
    `
  );
  return html`${badge(feed.state)}${heldUp}${below(feed.problem && clipped(feed.problem, MAX_PROBLEM_LENGTH))}`;
}

function runNotice({ job, status, files, errors }: RunReport): Html {
  const tally = Array.from(Map.groupBy(files, ({ outcome }) => outcome), ([word, { length }]) => `${length} ${word}`);
  const details = [tally.join(", "), ...errors.map(({ reason }) => reason)].filter(Boolean).join(". ");
  const [tone, text] = {
    running: ["busy", `${job} is running…`],
    succeeded: ["good", `${job} has finished${job === "summary" ? "." : `: ${details || "no new files"}.`}`],
    failed: ["bad", `${job} failed: ${details}`],
  }[status];
  return html`<p class="notice ${tone}" role="status">The job ${text}</p>`;
}

function unmatchedList(folders: UnmatchedFiles[]): Html {
  const listed = (names: string[]): string =>
    [...names.slice(0, MAX_UNMATCHED_LISTED), ...andMore(names.length, MAX_UNMATCHED_LISTED)].join(", ");
  return html`
    <h2>Files that match no pattern</h2>
    ${table(folders, [
      { title: "Folder", kind: "lead", cell: ({ server, folder }) => [folder, below(server)] },
      { title: "Files", kind: "wide", cell: ({ names }) => listed(names) },
    ])}
  `;
}

function jobTable({ settings: { timezone }, schedule }: Hub, jobs: JobStatus[]): Html {
  return table(jobs, [
    { title: "Job", kind: "lead", cell: ({ job }) => job },
    {
      title: "Last run",
      kind: "wide",
      cell: ({ isRunning, status, error }) =>
        isRunning
          ? badge("running")
          : [badge(status ?? "never run"), below(error && clipped(error, MAX_PROBLEM_LENGTH))],
    },
    { title: "Ended", cell: ({ finishedAt }) => time(finishedAt, timezone) },
    { title: "Took", cell: ({ seconds }) => seconds !== null && `${seconds.toFixed(1)} s` },
    { title: "Next run", cell: ({ job }) => time(schedule.get(job)?.nextRun(), timezone) },
    { title: "", kind: "end", cell: (status) => runButton(status.job, status) },
  ], "The settings have no job yet.");
}
