import { fsyncSync } from "node:fs";
import { type Extension, PGlite } from "@electric-sql/pglite";

/** PGlite's file system ignores `fsync`, which would let a power cut lose an order whose file is already archived. */
export function openDurably(folder: string, sync: (descriptor: number) => void = fsyncSync): Promise<PGlite> {
  function addFsync({ NODEFS }: { NODEFS: { stream_ops: object } }): void {
    Object.assign(NODEFS.stream_ops, { fsync: ({ nfd }: { nfd: number }) => (sync(nfd), 0) });
  }
  const realFsync: Extension = {
    name: "real-fsync",
    setup: (_, options) => Promise.resolve({ emscriptenOpts: { ...options, preRun: [...options.preRun, addFsync] } }),
  };
  const startParams = [...PGlite.defaultStartParams.filter((flag) => flag !== "-F"), "-c", "wal_sync_method=fsync"];
  return PGlite.create(folder, { startParams, extensions: { realFsync } });
}
