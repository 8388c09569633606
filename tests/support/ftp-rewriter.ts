/** Stands before a real FTP server on loopback and changes its words, to those of servers that tests cannot install. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { HOST } from "./services/process.ts";

const same = (text) => text;

/** `reply` rewrites what comes on the control connection, and `data` what comes in a transfer. To throw is to reset. */
export async function startFtpRewriter(port, { reply = same, data = same }) {
  const stack = new DisposableStack();
  let changes = 0;

  async function relay(target, rewrite) {
    const server = createServer({ noDelay: true }, async (client) => {
      const upstream = connect({ host: HOST, port: target, noDelay: true }).setEncoding("latin1");
      for (const socket of [client, upstream]) stack.defer(() => socket.destroy());
      client.on("error", () => {}).on("close", () => upstream.destroy()).pipe(upstream);
      try {
        for await (const text of upstream) client.write(await rewrite(text), "latin1");
        client.end();
      } catch {
        client.resetAndDestroy();
      }
    });
    stack.defer(() => server.close());
    await once(server.listen(0, HOST), "listening");
    return server.address().port;
  }

  const counted = (rewrite) => (text) => {
    const changed = rewrite(text);
    if (changed !== text) changes++;
    return changed;
  };
  async function control(text) {
    const [, dataPort] = text.match(/^229 .*\|(\d+)\|/) ?? [];
    return dataPort ? text.replace(dataPort, await relay(Number(dataPort), counted(data))) : counted(reply)(text);
  }
  return { port: await relay(port, control), changes: () => changes, [Symbol.dispose]: () => stack.dispose() };
}
