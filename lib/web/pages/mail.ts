import { html } from "hono/html";
import type { Sql } from "../../database/database.ts";
import type { Settings } from "../../settings/settings.ts";
import { mailBody } from "../../summary/html.ts";
import { contentsOf, sentSummary } from "../../summary/ledger.ts";
import { reportOf } from "../../summary/report.ts";
import { layout } from "./layout.ts";
import { facts, type Html, time } from "./parts.ts";

/** The day's summary as it would be sent now. Looking at it records nothing. */
export async function mailPage(sql: Sql, settings: Settings, day: string): Promise<Html> {
  const [sent, contents] = await Promise.all([sentSummary(sql, day), contentsOf(sql, day)]);
  const report = await reportOf(sql, settings, contents);
  const state = sent
    ? html`${time(sent.sentAt, settings.timezone)} to ${sent.recipients.join(", ")}. Below is what it would say now.`
    : "not yet";
  return layout(
    { title: "Daily mail", section: "Daily mail" },
    html`
      <div class="heading">
        <h1>Daily mail</h1>
        <form class="filters">
          <label>Day <input type="date" name="date" value="${day}"></label>
          <button>Show</button>
        </form>
      </div>
      ${facts([["Subject", report.subject], ["Sent", state]])}
      <section class="mail" aria-label="The mail">${mailBody(report)}</section>
    `,
  );
}
