import { PASSWORD, USER } from "./account.ts";
import { makeKey } from "./openssh.ts";
import { Daemon, freePort, HOST, isListening, owning, scratchFolder, TOOLS } from "./process.ts";

/** An SFTP server on asyncssh, whose `/` is `root` on disk. The user's name picks one of the script's behaviours. */
export async function startAsyncssh() {
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "asyncssh");
  const root = `${folder}/root`;
  const port = freePort();
  await Deno.mkdir(root);
  const { file, fingerprint } = await makeKey(`${folder}/host-key`, "ed25519");
  const script = `${import.meta.dirname}/asyncssh_server.py`;
  const command = [`${TOOLS}/python/bin/python`, script, HOST, String(port), file, root, PASSWORD];
  await stack.use(new Daemon({ command, folder, isReady: () => isListening(port) })).start();
  const serverFor = (user: string) => ({
    url: `sftp://${user}@${HOST}:${port}`,
    password: PASSWORD,
    host_key: fingerprint,
  });
  return owning(stack, { port, root, server: serverFor(USER), serverFor });
}
