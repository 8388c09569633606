import { html } from "hono/html";
import type { Sql } from "../../database/database.ts";
import { FILE_JOBS, type Settings } from "../../settings/settings.ts";
import { eventsOf } from "../../status/events.ts";
import { type FileDetails, historyOf, type LedgerFile, noteOn } from "../../ledger/files.ts";
import { clipped, grouped } from "../../text.ts";
import {
  FILE_FILTERS,
  type FileSearch,
  LATEST_SEARCHED,
  MAX_OLDER_MATCHES,
  searchFiles,
  searchOrders,
} from "../../ledger/search.ts";
import { layout } from "./layout.ts";
import { orderTable } from "./orders.ts";
import { facts, fileBadge, fileLink, type Html, linkTo, nextPage, runButton, table, time } from "./parts.ts";

const MAX_NOTE_LENGTH = 160;

export async function filesPage(sql: Sql, settings: Settings, search: FileSearch): Promise<Html> {
  const { timezone } = settings;
  const { rows, next } = await searchFiles(sql, search);
  const feeds = FILE_JOBS.flatMap((job) => settings.feedNames(job)).sort();
  const reach = `This looked inside the latest ${grouped(LATEST_SEARCHED)} names, ` +
    `and at up to ${grouped(MAX_OLDER_MATCHES)} of any age that begin with your text.`;
  return layout(
    { title: "Files", section: "Files", timezone },
    html`
      <h1>Files</h1>
      <form class="filters" role="search">
        <label class="grow">Name <input type="search" name="text" value="${search.text}"></label>
        <label>Feed ${choice("feed", feeds, search.feed)}</label>
        <label>Outcome ${choice("outcome", FILE_FILTERS, search.outcome)}</label>
        <button class="primary">Search</button>
      </form>
      ${fileTable(rows, timezone)} ${nextPage("Older files", next && linkTo("/files", { ...search, before: next }))}
      ${search.text && html`<p class="quiet">${reach}</p>`}
    `,
  );
}

export async function filePage(sql: Sql, settings: Settings, file: FileDetails): Promise<Html> {
  const { timezone } = settings;
  const [uploads, orders] = await Promise.all([
    historyOf(sql, file.name, file.feed),
    searchOrders(sql, { file: file.id }),
  ]);
  const others = uploads.filter(({ id }) => id !== file.id);
  const isAwaited = file.retriedAt ? uploads[0].id === file.id : !file.closedAt;
  const job = FILE_JOBS.find((job) => settings.has(job, file.feed));
  const events = eventsOf(file).map(({ at, text }) => html`<li>${time(at, timezone)} ${text}</li>`);
  return layout(
    { title: file.name, section: "Files", timezone },
    html`
      <div class="heading">
        <h1>${file.name} ${fileBadge(file)}</h1>
        ${file.outcome === "rejected" && !file.retriedAt && retryButton(file)}
        ${isAwaited && job && runButton(job, { feed: file.feed })}
      </div>
      ${file.retriedAt && isAwaited &&
        html`<p class="notice good" role="status">It is back, ready for the next run.</p>`}
      ${facts([
        [file.outcome === "processed" ? "Result" : "Reason", noteOn(file)],
        ["Feed", html`<a href="${linkTo("/files", { feed: file.feed })}">${file.feed}</a>`],
        ["Size", `${grouped(file.size)} bytes`],
        ["SHA-256", file.sha256 && html`<code>${file.sha256}</code>`],
        ["History", html`<ol>${events}</ol>`],
      ])}
      ${file.report && file.report !== file.reason && html`
        <h2>Report</h2>
        <pre class="card">${file.report}</pre>
      `}
      ${orders.rows.length > 0 && html`<h2>Orders</h2>${orderTable(orders, { file: file.id }, timezone)}`}
      ${others.length > 0 && html`<h2>Other uploads of this name</h2>${fileTable(others, timezone)}`}
    `,
  );
}

function fileTable(files: LedgerFile[], timezone: string): Html {
  return table(files, [
    { title: "File", kind: "lead", cell: fileLink },
    { title: "Outcome", cell: fileBadge },
    { title: "Feed", cell: ({ feed }) => feed },
    { title: "First seen", cell: ({ firstSeenAt }) => time(firstSeenAt, timezone) },
    { title: "Details", kind: "wide", cell: (file) => clipped(noteOn(file), MAX_NOTE_LENGTH) },
  ]);
}

function retryButton({ id }: LedgerFile): Html {
  return html`<form method="post" action="/files/${id}/retry"><button class="primary">Retry</button></form>`;
}

function choice(name: string, values: readonly string[], chosen?: string): Html {
  const options = values.map((value) => html`<option ${value === chosen && "selected"}>${value}</option>`);
  return html`<select name="${name}"><option value="">any</option>${options}</select>`;
}
