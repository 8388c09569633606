/**
 * Lets several clients take turns on PGlite's one session. A turn lasts until the session is ready and outside any
 * transaction. (pglite-socket switches clients between the messages of one query, which mixes up their results.)
 */
import { Buffer } from "node:buffer";
import { type PGlite, protocol } from "@electric-sql/pglite";
import pLimit from "p-limit";

const PARSE = "P".charCodeAt(0);
const TERMINATE = "X".charCodeAt(0);
const SYNC = "S".charCodeAt(0);
const QUERY = "Q".charCodeAt(0);
/** The first message has no type: it begins with the top byte of its length. */
const STARTUP = 0;
const HEADER_BYTES = 5;
const READY_AND_IDLE = Buffer.from("Z\0\0\0\x05I");
/** Tells a client that it has been accepted, and so will be served to the end. */
const GREETING = Uint8Array.of(1);

/** Disposing stops the listener, and waits for the clients to leave. */
export function shareSession(pglite: PGlite, listener: Deno.Listener): AsyncDisposable {
  const turns = pLimit(1);
  const takeTurn = (): Promise<() => void> => new Promise((grant) => turns(() => new Promise<void>(grant)));
  const clients = new Set<Promise<unknown>>();
  const accepting = (async (): Promise<void> => {
    for await (const connection of listener) {
      // A client that was killed breaks its connection, and concerns no one else.
      const client = serve(pglite, connection, takeTurn).catch(() => {}).finally(() => clients.delete(client));
      clients.add(client);
    }
  })();
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      listener.close();
      await accepting;
      await Promise.all(clients);
    },
  };
}

async function serve(pglite: PGlite, connection: Deno.Conn, takeTurn: () => Promise<() => void>): Promise<void> {
  const writer = connection.writable.getWriter();
  const statements = new Set<string>();
  let endTurn: (() => void) | undefined;
  try {
    await writer.write(GREETING);
    for await (const message of messagesOf(connection.readable)) {
      const [type] = message;
      if (type === TERMINATE) break;
      if (type === PARSE) statements.add(message.toString("utf8", HEADER_BYTES, message.indexOf(0, HEADER_BYTES)));
      endTurn ??= await takeTurn();
      const answer = pglite.execProtocolRawSync(message);
      if ([STARTUP, SYNC, QUERY].includes(type) && READY_AND_IDLE.equals(answer.subarray(-READY_AND_IDLE.length))) {
        endTurn();
        endTurn = undefined;
      }
      // Not awaited: a client that is busy writing must not block us, nor we it.
      if (answer.length > 0) writer.write(answer).catch(() => {});
    }
  } finally {
    endTurn ??= await takeTurn();
    const { serialize } = protocol;
    const closings = Array.from(statements, (name) => serialize.close({ type: "S", name }));
    // The rollback goes twice: after an error, the session ignores all that comes before the next sync.
    const reset = [serialize.query("rollback"), serialize.sync(), serialize.query("rollback"), ...closings];
    for (const message of [...reset, serialize.sync()]) pglite.execProtocolRawSync(message);
    endTurn();
  }
}

async function* messagesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Buffer> {
  let chunks: Uint8Array[] = [];
  let buffered = 0;
  let needed = HEADER_BYTES;
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((buffered += chunk.length) < needed) continue;
    let rest = Buffer.concat(chunks);
    while (rest.length >= (needed = lengthOf(rest))) {
      yield rest.subarray(0, needed);
      rest = rest.subarray(needed);
    }
    chunks = [rest];
    buffered = rest.length;
  }
}

function lengthOf(start: Buffer): number {
  if (start.length < HEADER_BYTES) return HEADER_BYTES;
  return start[0] === STARTUP ? start.readInt32BE(0) : 1 + start.readInt32BE(1);
}
