/** The real servers of one test file. Each workload gets a database and a folder of its own on them. */
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { startProxy } from "../../support/proxy.ts";
import { startOpenssh } from "../../support/services/openssh.ts";
import { startPostgres } from "../../support/services/postgres.ts";
import { HOST, owning } from "../../support/services/process.ts";
import { startVsftpd } from "../../support/services/vsftpd.ts";

export async function startSite(ftpOptions = {}) {
  await using stack = new AsyncDisposableStack();
  const postgres = stack.use(await startPostgres());
  const ssh = stack.use(await startOpenssh());
  const ftp = stack.use(await startVsftpd(ftpOptions));
  let folders = 0;
  const on = async ({ url, root, port, password }, keys, viaPort = port) => {
    const folder = ++folders;
    const server = { url: `${url.replace(`:${port}`, `:${viaPort}`)}/${folder}`, password, ...keys };
    return { database: await postgres.createDatabase(), root: `${root}/${folder}`, server };
  };
  return owning(stack, {
    postgres,
    sshPort: ssh.port,
    ftpPort: ftp.port,
    folder: async () => ({ database: await postgres.createDatabase() }),
    sftp: (viaPort) => on(ssh, { host_key: ssh.hostKeys.ed25519 }, viaPort),
    ftp: (viaPort) => on(ftp, {}, viaPort),
  });
}

/** Stands before an FTP server, and sends each transfer through a proxy that `onTransfer` may set to fail. */
export async function startFtpProxy(ftpPort, onTransfer) {
  await using stack = new AsyncDisposableStack();
  const proxies = [];
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port: ftpPort, noDelay: true });
    for (const socket of [client, upstream]) {
      socket.on("error", () => {}).on("close", () => [client, upstream].forEach((end) => end.destroySoon()));
    }
    client.on("data", (command) => {
      if (String(command).startsWith("RETR")) onTransfer(proxies.at(-1));
      upstream.write(command);
    });
    upstream.on("data", async (answer) => {
      const port = String(answer).match(/^229 .*\|(\d+)\|/)?.[1];
      if (port) proxies.push(await startProxy(Number(port)));
      client.write(port ? String(answer).replace(`|${port}|`, `|${proxies.at(-1).port}|`) : answer);
    });
  });
  await once(server.listen(0, HOST), "listening");
  stack.defer(() =>
    Promise.all([once(server.close(), "close"), ...proxies.map((proxy) => proxy[Symbol.asyncDispose]())])
  );
  return owning(stack, { port: server.address().port });
}
