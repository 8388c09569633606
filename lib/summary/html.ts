/** The mail's HTML. Mail clients drop style sheets and modern layout, so it is tables with styles of their own. */
import { html } from "hono/html";
import { andMore, counted, grouped } from "../text.ts";
import type { Attention, Concern } from "./attention.ts";
import type { Report, Table } from "./report.ts";

type Html = ReturnType<typeof html>;

const FONT = "font:15px/1.45 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;color:#1c2430";
const CARD = `max-width:640px;margin:0 auto;background:#fff;border:1px solid #dde2e8;border-radius:10px;${FONT}`;
const QUIET = "margin:4px 0;font-size:13px;color:#5b6675";
const HEADING = "margin:28px 0 6px;font-size:17px";
const CELL = "padding:6px 8px 6px 0;border-top:1px solid #e8ecf0;word-break:break-word";
const AMOUNT = "padding:6px 0;border-top:1px solid #e8ecf0;white-space:nowrap";
const [RED, AMBER, GREEN] = ["#b42318", "#935f00", "#1a7544"];

export async function htmlOf(report: Report): Promise<string> {
  const page = await html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>${report.subject}</title>
      </head>
      <body style="margin:0;padding:16px 8px;background:#f3f5f7">${mailBody(report)}</body>
    </html>
  `;
  // Gmail cuts a message off at about 100 KB, and indentation would be a good part of that.
  return String(page).replace(/\n\s*/g, "\n").trim();
}

export function mailBody({ date, orderCount, lateCount, totals, attention, tables, footnotes }: Report): Html {
  const { count } = attention;
  const verdict = count === 0
    ? "Nothing needs attention."
    : `${grouped(count)} ${count === 1 ? "thing needs" : "things need"} attention (listed last).`;
  return html`
    <table role="presentation" align="center" width="100%" cellpadding="0" cellspacing="0" style="${CARD}">
      <tr>
        <td style="padding:20px;border:0">
          <p style="${QUIET}">Daily summary for ${date}</p>
          <h1 style="margin:0;font-size:28px">
            ${orderCount === 0 ? "No" : grouped(orderCount)} ${orderCount === 1 ? "order" : "orders"}
          </h1>
          ${totals.map((total) => html`<div style="font-size:17px">${total}</div>`)}
          ${lateCount > 0 && html`<p style="${QUIET}">and ${counted(lateCount, "late arrival")}, below</p>`}
          <p style="margin:14px 0 0;font-weight:600;color:${count === 0 ? GREEN : RED}">${verdict}</p>
          ${tables.map(table)}
          ${count > 0 && attentionList(attention)}
          <div style="margin-top:24px">${footnotes.map(note)}</div>
        </td>
      </tr>
    </table>
  `;
}

function table({ title, intro, head, rows, notes }: Table): Html {
  const isAmount = (index: number): boolean => index === head.length - 1;
  const heading = (text: string, index: number): Html =>
    html`<th align="${isAmount(index) ? "right" : "left"}" style="padding:4px 0;${QUIET}">${text}</th>`;
  const cell = (text: string, index: number): Html =>
    isAmount(index) ? html`<td align="right" style="${AMOUNT}">${text}</td>` : html`<td style="${CELL}">${text}</td>`;
  return html`
    <h2 style="${HEADING}">${title}</h2>
    ${intro && note(intro)}
    <table width="100%" cellpadding="0" cellspacing="0" style="font-size:14px">
      <tr>${head.map(heading)}</tr>
      ${rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}
    </table>
    ${notes.map(note)}
  `;
}

function attentionList({ count, listed }: Attention): Html {
  return html`
    <h2 style="${HEADING}">Needs attention</h2>
    ${listed.map(concern)}
    ${andMore(count, listed.length).map(note)}
  `;
}

function concern({ kind, subject, details }: Concern): Html {
  const color = kind === "Waiting" || kind === "Rows missing" ? AMBER : RED;
  return html`
    <div style="margin:12px 0;padding-left:12px;border-left:3px solid ${color};font-size:14px;word-break:break-word">
      <b style="color:${color}">${kind}:</b> <b>${subject}</b>
      ${details.map((line) => html`<br>${line}`)}
    </div>
  `;
}

function note(text: string): Html {
  return html`<p style="${QUIET}">${text}</p>`;
}
