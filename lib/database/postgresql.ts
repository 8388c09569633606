import postgres from "postgres";
import { SettingsError } from "../errors.ts";
import { awaitedLater } from "../promises.ts";
import type { Database } from "./interface.ts";
import { openSession } from "./postgresql-session.ts";

const CLOSE_SECONDS = 2;
const HEARTBEAT_SECONDS = 10;

function optionsFor(url: URL): postgres.Options<Record<string, never>> {
  const host = url.searchParams.get("host") ?? decodeURIComponent(url.hostname);
  const isSet = (parameter: string, variable: string): boolean =>
    url.searchParams.has(parameter) || Deno.env.has(variable);
  const namesTls = [...url.searchParams.keys()].some((name) => /^ssl/.test(name)) || isSet("sslmode", "PGSSLMODE");
  return {
    host,
    port: url.port && !url.searchParams.has("port") ? Number(url.port) : undefined,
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

  // Asked at once, so that the two connections open side by side.
  const first = awaitedLater(backendOf(session));

  /** A pooler in transaction mode lends one backend to several clients, and a lock belongs to the backend. */
  async function checkLocks(): Promise<void> {
    const { pid, isPooled } = await first;
    if (!isPooled || (await backendOf(session)).pid === pid && (await backendOf(sql)).pid !== pid) return;
    throw new SettingsError(
      "The database's pooler shares sessions between clients, which would let two workers take one file; " +
        "set pool_mode = session, or connect to PostgreSQL itself",
    );
  }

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
    checkLocks,
    locksLost: lost.signal,
    async [Symbol.asyncDispose](): Promise<void> {
      clearInterval(heartbeat);
      await Promise.all([sql, session].map((pool) => pool.end({ timeout: CLOSE_SECONDS })));
    },
  };
}

/** A pooler makes up the process id that a login is told. */
async function backendOf(sql: postgres.Sql): Promise<{ pid: number; isPooled: boolean }> {
  const rows = await sql`select pg_backend_pid() as pid`.simple();
  return { pid: rows[0].pid, isPooled: rows[0].pid !== rows.state.pid };
}
