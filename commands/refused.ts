import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { loadSettings } from "../jobs/all.ts";
import { assertFile, printJson, runCommand } from "../lib/cli/command.ts";
import { openDatabase } from "../lib/database/database.ts";
import { SettingsError } from "../lib/errors.ts";
import { withPartFormat } from "../lib/settings/posting.ts";
import { transformFeed } from "../lib/settings/transform.ts";
import { routeOf } from "../lib/transform/post/ledger.ts";
import { Receiver } from "../lib/transform/post/receiver.ts";
import { bodyOf, refusedParts, sendAlone } from "../lib/transform/post/refused.ts";

await runCommand({
  usage: "refused --feed NAME [--out DIR | --send FILE]",
  help: `Lists the parts that a transform's receiver refused, with its answers.

  --feed NAME     the feed, which has on_refusal = "continue"
  --out DIR       write the parts there, to be corrected; no file is overwritten
  --send FILE     post one of those files in place of its refused part`,
  options: { feed: { type: "string" }, out: { type: "string" }, send: { type: "string" } },
}, async ({ config, feed, out, send, json }) => {
  const settings = await loadSettings(config);
  if (!feed || settings.jobOf(feed) !== "transform") throw new SettingsError("Name a transform's feed with --feed");
  const layout = withPartFormat(settings, settings.feed(feed, transformFeed));
  await using database = await openDatabase(settings.database);
  const { sql } = database;
  // A run might be posting a corrected copy of the whole file.
  await using lock = send ? await database.tryLock(`feed ${feed}`) : undefined;
  if (send && !lock) throw new Error(`A run is polling the feed ${feed}; try again when it has ended`);
  const receiver = new Receiver(settings, feed);
  const parts = await refusedParts(sql, routeOf(settings, layout, receiver.id), layout);

  if (send) {
    await assertFile(send);
    const part = parts.find(({ name }) => name === basename(send));
    if (!part) throw new Error(`The feed ${feed} has no refused part named ${basename(send)}; it may have been sent`);
    await sendAlone(sql, receiver, layout, part, await Deno.readFile(send));
    return json ? printJson({ name: part.name, sent: true }) : console.log("%s", `${part.name} was delivered`);
  }
  if (out) {
    await mkdir(out, { recursive: true });
    const present = Array.from(Deno.readDirSync(out), ({ name }) => name);
    for (const part of parts) {
      if (!present.includes(part.name)) await writeFile(join(out, part.name), await bodyOf(sql, part));
    }
  }
  if (json) {
    printJson(parts.map(({ name, fileName, number, answer }) => ({ name, file: fileName, part: number, answer })));
  } else console.log("%s", parts.map(({ name, answer }) => `${name}: ${answer}`).join("\n") || "No part is refused");
});
