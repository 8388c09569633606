/** The worker that runs PGlite for every process. It answers each request with nothing, or with what went wrong. */
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import pMap from "p-map";
import { syncToDisk } from "../durable.ts";
import { reasonOf } from "../errors.ts";
import { openDurably } from "./durable-pglite.ts";
import { shareSession } from "./shared-session.ts";

const scope = self as unknown as Worker;
const resources = new AsyncDisposableStack();

scope.onmessage = ({ data }: MessageEvent<{ folder: string; socketPath: string } | "close">): void => {
  const request = data === "close" ? resources.disposeAsync() : open(data.folder, data.socketPath);
  request.then(() => scope.postMessage(undefined), (error) => scope.postMessage(reasonOf(error)));
};

async function open(folder: string, socketPath: string): Promise<void> {
  if (!existsSync(join(folder, "PG_VERSION"))) await create(folder);
  const pglite = await openDurably(folder);
  resources.defer(() => pglite.close());
  await rm(socketPath, { force: true });
  resources.use(shareSession(pglite, Deno.listen({ transport: "unix", path: socketPath })));
}

/** Built under another name, so that a kill leaves either no database or a whole one. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  const paths = ["", ...await readdir(draft, { recursive: true })];
  await pMap(paths, (path) => syncToDisk(join(draft, path)), { concurrency: 32 });
  await Deno.rename(draft, folder);
  await syncToDisk(dirname(folder));
}
