/** Replays a file: first a page that shows what would change, and then the change. */
import { type Context, Hono } from "hono";
import { html } from "hono/html";
import type { FileDetails } from "../ledger/files.ts";
import type { Replay } from "../orders/replay.ts";
import { Refused } from "../sources/source.ts";
import { denoArguments } from "../tasks.js";
import { fileAt, type Hub } from "./hub.ts";
import { carryNotice } from "./notices.ts";
import { layout } from "./pages/layout.ts";
import type { Html } from "./pages/parts.ts";
import { actorOf, isBrowser } from "./request.ts";

export function replayRoutes(hub: Hub): Hono {
  /** In a process of its own, since this one would keep a mapper as it was when first imported. */
  async function replay({ id, feed, name }: FileDetails, flags: string[]): Promise<Replay> {
    const args = [
      ...denoArguments("replay"),
      `--config=${hub.settings.file}`,
      "--json",
      `--feed=${feed}`,
      `--id=${id}`,
    ];
    const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: [...args, ...flags, "--", name],
    }).output();
    if (success) return JSON.parse(new TextDecoder().decode(stdout));
    throw new Refused(new TextDecoder().decode(stderr).replace(/^\{"time".*\n/gm, "").trim());
  }

  return new Hono()
    .get("/files/:id/replay", async (c: Context) => {
      const file = await fileAt(c, hub);
      const result = await replay(file, ["--dry-run"]);
      return isBrowser(c) ? c.html(trialPage(file, result)) : c.json(result);
    })
    .post("/files/:id/replay", async (c: Context) => {
      const [file, actor] = [await fileAt(c, hub), actorOf(c, hub.userHeader)];
      const result = await replay(file, actor ? [`--by=${actor}`] : []);
      if (!isBrowser(c)) return c.json(result);
      await carryNotice(c, hub.token, { tone: "good", text: `It was replayed: ${result.summary}` });
      return c.redirect(`/files/${file.id}`, 303);
    });
}

function trialPage({ id, name }: FileDetails, { summary, differences }: Replay): Html {
  return layout(
    { title: `Replay ${name}`, section: "Files" },
    html`
      <h1>Replay <bdi>${name}</bdi></h1>
      <p>Nothing has been changed yet. With today's mapper, the file gives ${summary}.</p>
      <pre class="card">${differences.join("\n") || "Every order comes out as it is stored."}</pre>
      <form class="more" method="post" action="/files/${id}/replay">
        <button class="primary">Replay it</button>
        <a class="button" href="/files/${id}">Leave it</a>
      </form>
    `,
  );
}
