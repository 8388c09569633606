import { html } from "hono/html";
import type { DayCounts } from "../../ledger/counts.ts";
import type { Html } from "./parts.ts";

const [HEIGHT, STEP, BAR, MIN_HEIGHT] = [28, 9, 7, 3];

/** A bar for each day, with the rejected files on top. One file in a thousand still shows. */
export function chart(days: DayCounts[]): Html {
  const most = Math.max(1, ...days.map(({ processed, rejected }) => processed + rejected));
  const heightOf = (files: number): number => files && Math.max(MIN_HEIGHT, files / most * (HEIGHT - MIN_HEIGHT));
  const bars = days.map(({ day, processed, rejected }, index) => {
    const [good, bad] = [heightOf(processed), heightOf(rejected)];
    const rect = (tone: string, top: number, height: number): Html =>
      html`<rect class="${tone}" x="${index * STEP}" y="${HEIGHT - top}" width="${BAR}" height="${height}" rx="1" />`;
    return html`
      <g>
        <title>${day}: ${processed} processed, ${rejected} rejected</title>
        ${[rect("none", 2, 2), rect("good", good, good), rect("bad", good + bad, bad)]}
      </g>
    `;
  });
  const sum = (outcome: "processed" | "rejected"): number => days.reduce((sum, day) => sum + day[outcome], 0);
  const label = `${sum("processed")} processed and ${sum("rejected")} rejected in ${days.length} days`;
  return html`<svg role="img" aria-label="${label}" width="${days.length * STEP}" height="${HEIGHT}">${bars}</svg>`;
}
