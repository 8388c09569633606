import { PASSWORD, passwordHash, USER } from "./account.ts";
import { Daemon, findProgram, freePort, HOST, IS_ROOT, isListening, owning, run, scratchFolder } from "./process.ts";

const NOBODY = 65534;

/** A real Pure-FTPd, whose `/` is `root` on disk. It lets no one in as root, so `share` hands its user the files. */
export async function startPureFtpd(...options: string[]) {
  if (!IS_ROOT) throw new Error("This test needs root, without which Pure-FTPd cannot confine its user to a folder.");
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "pure-ftpd");
  const root = `${folder}/root`;
  const port = freePort();
  const share = () => run(["chown", "-R", "-h", `${NOBODY}:${NOBODY}`, folder]);
  await Deno.mkdir(root);
  await Deno.writeTextFile(
    `${folder}/passwd`,
    `${USER}:${await passwordHash()}:${NOBODY}:${NOBODY}::${root}/./::::::::::::\n`,
  );
  await run([findProgram("pure-pw"), "mkdb", `${folder}/users.pdb`, "-f", `${folder}/passwd`]);
  await share();
  const command = [
    findProgram("pure-ftpd"),
    ...["--bind", `${HOST},${port}`, "--login", `puredb:${folder}/users.pdb`, "--pidfile", `${folder}/pid`],
    ...["--noanonymous", "--dontresolve", "--syslogfacility", "none", ...options],
  ];
  const daemon = stack.use(new Daemon({ command, folder, isReady: () => isListening(port) }));
  await daemon.start();
  return owning(stack, { port, root, share, server: { url: `ftp://${USER}@${HOST}:${port}`, password: PASSWORD } });
}
