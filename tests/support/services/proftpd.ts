import { PASSWORD, passwordHash, USER } from "./account.ts";
import { makeSelfSigned } from "./certificates.ts";
import { makeKey } from "./openssh.ts";
import { Daemon, findProgram, freePort, HOST, IS_ROOT, isListening, owning, scratchFolder, TOOLS } from "./process.ts";

/** A real ProFTPD, whose `/` is `root` on disk. `server` is its `[servers.NAME]`; `settings` are further directives. */
export async function startProftpd(protocol: "ftp" | "ftps" | "sftp", settings = "") {
  if (!IS_ROOT) throw new Error("This test needs root, without which ProFTPD cannot confine its user to a folder.");
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "proftpd");
  const root = `${folder}/root`;
  const port = freePort();
  await Deno.mkdir(root);
  const account = `${USER}:${await passwordHash()}:${Deno.uid()}:${Deno.gid()}::${root}:/bin/sh\n`;
  await Deno.writeTextFile(`${folder}/passwd`, account, { mode: 0o600 });
  const { directives, keys } = await { ftp: () => ({ directives: "", keys: {} }), ftps: tls, sftp }[protocol](folder);
  await Deno.writeTextFile(
    `${folder}/proftpd.conf`,
    `ModulePath ${TOOLS}/debian/usr/lib/proftpd
     DefaultAddress ${HOST}
     SocketBindTight on
     UseIPv6 off
     Port ${port}
     PidFile ${folder}/pid
     ScoreboardFile ${folder}/scoreboard
     DelayEngine off
     WtmpLog off
     UseReverseDNS off
     AuthOrder mod_auth_file.c
     AuthUserFile ${folder}/passwd
     RootLogin on
     UseFtpUsers off
     RequireValidShell off
     DefaultRoot ~
     AllowOverwrite on
     ${directives}
     ${settings}\n`,
  );
  const command = [findProgram("proftpd"), "--nodaemon", "--config", `${folder}/proftpd.conf`];
  const daemon = stack.use(new Daemon({ command, folder, isReady: () => isListening(port) }));
  await daemon.start();
  const server = { url: `${protocol}://${USER}@${HOST}:${port}`, password: PASSWORD, ...keys };
  return owning(stack, { port, root, server, log: () => daemon.log() });
}

async function tls(folder: string) {
  const { certificateFile, keyFile, fingerprint } = await makeSelfSigned(folder);
  const directives = `LoadModule mod_tls.c
    TLSEngine on
    TLSRequired on
    TLSRSACertificateFile ${certificateFile}
    TLSRSACertificateKeyFile ${keyFile}`;
  return { directives, keys: { certificate: fingerprint } };
}

async function sftp(folder: string) {
  const { file, fingerprint } = await makeKey(`${folder}/host-key`, "ed25519");
  return { directives: `LoadModule mod_sftp.c\nSFTPEngine on\nSFTPHostKey ${file}`, keys: { host_key: fingerprint } };
}
