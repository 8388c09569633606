import postgres from "postgres";
import type { Database } from "./database.ts";

const CLOSE_SECONDS = 2;
const HEARTBEAT_SECONDS = 10;

const options: postgres.Options<Record<string, never>> = {
  connect_timeout: 10,
  query_timeout: 300,
  fetch_types: false,
  onnotice: () => {},
  connection: {
    application_name: "filehub",
    // Compiling takes longer than any of our statements runs.
    jit: "off",
    // A file is archived once its commit is acknowledged, so the commit must be on disk by then.
    synchronous_commit: "on",
    // A frozen worker must not hold row locks for ever, nor a vanished machine its claims.
    idle_in_transaction_session_timeout: 120_000,
    tcp_keepalives_idle: 30,
    tcp_keepalives_interval: 10,
    tcp_keepalives_count: 3,
  },
};

/** Locks are advisory locks, on one connection of their own that is never recycled. */
export function openPostgresql(url: URL): Database {
  const lost = new AbortController();
  const held = new Set<string>();
  const sql = postgres(url.href, { ...options, max: 4 });
  const session = postgres(url.href, {
    ...options,
    max: 1,
    max_lifetime: null,
    query_timeout: HEARTBEAT_SECONDS,
    onclose: () => held.size > 0 && lost.abort(new Error("The connection to the database was lost")),
  });

  // The client closes a connection that does not answer, which is how a silent server is told from a slow query.
  const heartbeat = setInterval(() => held.size > 0 && session`select`.catch(() => {}), HEARTBEAT_SECONDS * 1000);

  async function tryLock(name: string): Promise<AsyncDisposable | undefined> {
    // PostgreSQL grants a session the same lock twice.
    if (held.has(name)) return undefined;
    const key = session`hashtextextended(current_schema() || ' filehub ' || ${name}::text, 0)`;
    const [{ granted }] = await session`select pg_try_advisory_lock(${key}) as granted`;
    if (!granted || held.has(name)) return undefined;
    held.add(name);
    return {
      async [Symbol.asyncDispose](): Promise<void> {
        // An unlock fails only when the connection has gone, and the lock with it.
        if (!lost.signal.aborted) await session`select pg_advisory_unlock(${key})`.catch(() => {});
        held.delete(name);
      },
    };
  }

  return {
    sql,
    tryLock,
    locksLost: lost.signal,
    async [Symbol.asyncDispose](): Promise<void> {
      clearInterval(heartbeat);
      await Promise.all([sql, session].map((pool) => pool.end({ timeout: CLOSE_SECONDS })));
    },
  };
}
