/**
 * Opens each of the client's connections, and gives it the settings that we rely on, whatever the database's defaults.
 * PgBouncer refuses or drops them as start-up parameters, and the client has no public hook for a new connection.
 */
import type { Buffer } from "node:buffer";

const SETTINGS = {
  // A file is archived once its commit is acknowledged, so the commit must be on disk by then.
  synchronous_commit: "on",
  // Workers wait for each other's rows, where a stricter level would fail them.
  default_transaction_isolation: "read committed",
  // The client reads no other forms.
  datestyle: "ISO, YMD",
  intervalstyle: "postgres",
  bytea_output: "hex",
  // Compiling takes longer than any of our statements runs.
  jit: "off",
  // A frozen worker must not hold row locks for ever, nor a vanished machine its claims.
  idle_in_transaction_session_timeout: 120_000,
  tcp_keepalives_idle: 30,
  tcp_keepalives_interval: 10,
  tcp_keepalives_count: 3,
};

const SET_ALL = Object.entries(SETTINGS).map(([name, value]) => `set ${name} = '${value}'`).join("; ");
const WRONG_PASSWORD = "28P01";
const [ERROR, READY] = ["E", "Z"].map((type) => type.charCodeAt(0));

interface Options {
  ssl: unknown;
  connect_timeout: number;
}

interface Ready {
  socket: { write(data: Buffer): void; destroy(): void; ondata(data: Buffer): void; onclose(error?: Error): void };
}

const inside = (file: string): string => new URL(file, import.meta.resolve("postgres")).href;
const [{ open }, protocol] = await Promise.all([import(inside("startup.js")), import(inside("protocol.js"))]);

/** For the client's option `open`. */
export async function openSession(options: Options, ...rest: unknown[]): Promise<Ready> {
  const ready: Ready = await open(options, ...rest).catch((error: Error & { code?: string; syscall?: string }) => {
    // As psql does, where TLS is only preferred and the server offers it but then will not have us.
    const mayBeTls = error.syscall !== "connect" && ![WRONG_PASSWORD, "CONNECT_TIMEOUT"].includes(error.code!);
    if (options.ssl !== "prefer" || !mayBeTls) throw error;
    return open({ ...options, ssl: false }, ...rest).catch(() => Promise.reject(error));
  });
  try {
    await applySettings(ready, options.connect_timeout);
    return ready;
  } catch (error) {
    ready.socket.destroy();
    throw error;
  }
}

function applySettings({ socket }: Ready, seconds: number): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const frames = protocol.Frames(
    (type: number, bytes: Buffer, start: number, end: number) => {
      if (type === ERROR) reject(new Error(protocol.error(bytes, start, end).message));
      if (type === READY) resolve();
    },
    false,
    reject,
  );
  socket.ondata = (data) => frames.push(data);
  socket.onclose = (error) => reject(error ?? new Error("The database closed the connection"));
  socket.write(protocol.Query(SET_ALL));
  const timer = setTimeout(() => reject(new Error("The database did not answer in time")), seconds * 1000);
  return promise.finally(() => clearTimeout(timer));
}
