/** serve's life: listen, schedule, and stop in good order. */
import { randomBytes } from "node:crypto";
import * as v from "valibot";
import { log } from "../log.ts";
import { reasonOf } from "../errors.ts";
import { serve } from "../settings/serve.ts";
import type { Settings } from "../settings/settings.ts";
import { createApp } from "./app.ts";
import { LastingDatabase } from "./lasting-database.ts";
import { Runner } from "./runner.ts";
import { scheduleOf } from "./schedule.ts";

export async function serveUntilStopped(settings: Settings): Promise<void> {
  const { listen, token: ownToken } = settings.read(v.optional(serve, {}), "serve");
  const token = ownToken ?? randomBytes(24).toString("base64url");
  const schedule = scheduleOf(settings);
  const stopped = Promise.withResolvers<void>();
  for (const signal of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(signal, stopped.resolve);

  await using ledger = new LastingDatabase(settings.database);
  const runner = new Runner(settings, ledger);
  const app = createApp({ settings, ledger, runner, schedule }, token);
  const server = listenOn(listen, app.fetch);
  const address = `http://${/^(0\.0\.0\.0|\[::\])$/.test(listen.host) ? "localhost" : listen.host}:${server.addr.port}`;
  log.info("Listening", { address });
  if (!ownToken) console.log("%s", `Sign in at ${address}/sign-in?token=${token}`);
  ledger.open().catch((error) => log.error("The database is not ready", { reason: reasonOf(error) }));
  for (const [job, cron] of schedule) {
    const skip = (error: unknown): void => log.warn("A scheduled run was skipped", { job, reason: reasonOf(error) });
    cron.schedule(() => void runner.start(job).catch(skip));
  }

  await stopped.promise;
  log.info("Stopping");
  for (const cron of schedule.values()) cron.stop();
  // The runs go first: on the embedded database they may depend on this process.
  await runner.stop();
  await server.shutdown();
}

function listenOn(
  { host, port }: { host: string; port: number },
  handle: (request: Request) => Response | Promise<Response>,
): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: host.replace(/^\[|\]$/g, ""), port, onListen() {} }, handle);
  } catch (cause) {
    throw new Error(`Cannot listen on ${host}:${port} (serve.listen): ${reasonOf(cause)}`, { cause });
  }
}
