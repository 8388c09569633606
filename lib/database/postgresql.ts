import postgres from "postgres";
import type { Database } from "./database.ts";
import { openSession } from "./postgresql-session.ts";

const CLOSE_SECONDS = 2;
const HEARTBEAT_SECONDS = 10;

function optionsFor(url: URL): postgres.Options<Record<string, never>> {
  const host = url.searchParams.get("host") ?? decodeURIComponent(url.host);
  const isSet = (parameter: string, variable: string): boolean =>
    url.searchParams.has(parameter) || Deno.env.has(variable);
  const namesTls = [...url.searchParams.keys()].some((name) => /^ssl/.test(name)) || isSet("sslmode", "PGSSLMODE");
  return {
    host,
    ssl: namesTls || host.startsWith("/") ? undefined : "prefer",
    // Of several hosts, only one takes writes.
    target_session_attrs: host.includes(",") && !isSet("target_session_attrs", "PGTARGETSESSIONATTRS")
      ? "read-write"
      : undefined,
    connect_timeout: 10,
    query_timeout: 300,
    fetch_types: false,
    onnotice: () => {},
    connection: { application_name: "filehub" },
    ...{ open: openSession },
  };
}

/** Locks are advisory locks, on one connection of their own that is never recycled. */
export function openPostgresql(url: URL): Database {
  const lost = new AbortController();
  const held = new Set<string>();
  const options = optionsFor(url);
  const sql = postgres(url.href, { ...options, max: 4 });
  const session = postgres(url.href, {
    ...options,
    max: 1,
    max_lifetime: null,
    query_timeout: HEARTBEAT_SECONDS,
    onclose: () => held.size > 0 && lost.abort(new Error("The connection to the database was lost")),
  });

  // A run's first step is to take a lock, so the two connections open side by side.
  session`select`.catch(() => {});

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
