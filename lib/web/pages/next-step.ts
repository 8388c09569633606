/** For each outcome of a file: what happens next, what to do, and the buttons that do it. */
import { html } from "hono/html";
import type { FileDetails } from "../../ledger/files.ts";
import { FILE_JOBS } from "../../settings/settings.ts";
import { type Hub, liveJobs } from "../hub.ts";
import { fileBadge, type Html, runButton, time } from "./parts.ts";

type Control = Html | false | undefined;

/** `later` is the upload that a retry of this file became. */
export async function nextStep(hub: Hub, file: FileDetails, later?: FileDetails): Promise<Html> {
  const [advice, ...controls] = await stepOf(hub, file, later);
  return html`
    <section id="next">
      <h2>What happens next</h2>
      <div class="card next">
        <p>${advice}</p>
        <div class="controls">${controls}</div>
      </div>
    </section>
  `;
}

async function stepOf(hub: Hub, file: FileDetails, later?: FileDetails): Promise<[Html | string, ...Control[]]> {
  const { settings, schedule } = hub;
  const job = FILE_JOBS.find((job) => settings.has(job, file.feed));
  const button = (action: string, label: string, isPrimary = false): Html =>
    html`<form method="post" action="/files/${file.id}/${action}"><button class="${
      isPrimary && "primary"
    }">${label}</button></form>`;
  const dismiss = file.isOpenProblem && button("dismiss", "Dismiss");
  if (!job) return ["Its feed is no longer in the settings, so nothing more happens to it.", dismiss];

  const { isRunning } = (await liveJobs(hub, (await hub.ledger.open()).sql)).find((status) => status.job === job)!;
  const run = runButton(job, { feed: file.feed, isRunning });
  const nextRun = schedule.has(job) && html`
    The next run is ${time(schedule.get(job)!.nextRun(), settings.timezone)}.
  `;
  if (later) {
    return [
      html`It was taken again, as <a href="/files/${later.id}">a new upload</a> ${fileBadge(later)}`,
      !later.closedAt && run,
    ];
  }
  if (file.retriedAt) {
    return [html`It is back in the feed. A run takes it once it has stopped changing.${nextRun}`, run];
  }
  return ["", dismiss, file.outcome === "rejected" && button("retry", "Retry", true)];
}
