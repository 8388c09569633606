/** The worker that runs PGlite for every process. It answers each request with nothing, or with what went wrong. */
import { existsSync, fsyncSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";
import pMap from "p-map";
import { syncToDisk } from "../durable.ts";
import { reasonOf } from "../errors.ts";
import { shareSession } from "./shared-session.ts";

const scope = self as unknown as Worker;
const resources = new AsyncDisposableStack();

scope.onmessage = ({ data }: MessageEvent<{ folder: string; socketPath: string } | "close">): void => {
  const request = data === "close" ? resources.disposeAsync() : open(data.folder, data.socketPath);
  request.then(() => scope.postMessage(undefined), (error) => scope.postMessage(reasonOf(error)));
};

/** PGlite's file system ignores `fsync`, which would let a power cut lose an order whose file is already archived. */
const realFsync: Extension = {
  name: "real-fsync",
  setup: (_, options) => Promise.resolve({ emscriptenOpts: { ...options, preRun: [...options.preRun, addFsync] } }),
};

function addFsync({ NODEFS }: { NODEFS: { stream_ops: object } }): void {
  Object.assign(NODEFS.stream_ops, { fsync: ({ nfd }: { nfd: number }) => (fsyncSync(nfd), 0) });
}

async function open(folder: string, socketPath: string): Promise<void> {
  if (!existsSync(join(folder, "PG_VERSION"))) await create(folder);
  const startParams = [...PGlite.defaultStartParams.filter((flag) => flag !== "-F"), "-c", "wal_sync_method=fsync"];
  const pglite = await PGlite.create(folder, { startParams, extensions: { realFsync } });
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
