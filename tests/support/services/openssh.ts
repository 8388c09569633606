import { PASSWORD, privateAccount, USER } from "./account.ts";
import {
  boundByFileModes,
  Daemon,
  findProgram,
  freePort,
  HOST,
  IS_ROOT,
  isListening,
  owning,
  run,
  scratchFolder,
} from "./process.ts";

const PASSPHRASE = "key-test-passphrase";

export type Openssh = Awaited<ReturnType<typeof startOpenssh>>;

/**
 * A real OpenSSH server for SFTP. There is no chroot: `root` is the same path on disk and on the server, and `url` ends
 * in it. The SFTP user owns what the test creates, and `chmod 555` makes a folder read-only for it, even under root.
 * `settings` are further lines of sshd_config.
 */
export async function startOpenssh(settings = "") {
  const sshd = findProgram("sshd", "openssh-server");
  // Not internal-sftp: inside sshd, nss_wrapper rewinds a descriptor that has become a folder's, and a listing repeats.
  const sftpServer = findProgram("sftp-server", "openssh-sftp-server", ["/usr/lib/openssh"]);
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "openssh");
  const root = `${folder}/root`;
  const port = freePort();
  await Deno.mkdir(root);
  // sshd's empty privilege-separation folder has a fixed path, and is otherwise made by its service script.
  if (IS_ROOT) await Deno.mkdir("/run/sshd", { recursive: true });

  const [ed25519, rsa, plain, locked] = await Promise.all([
    makeKey(`${folder}/host-ed25519`, "ed25519"),
    makeKey(`${folder}/host-rsa`, "rsa"),
    makeKey(`${folder}/user-key`, "ed25519"),
    makeKey(`${folder}/user-key-locked`, "ed25519", PASSPHRASE),
  ]);
  await Deno.writeTextFile(`${folder}/authorized_keys`, plain.publicKey + locked.publicKey);
  await Deno.writeTextFile(
    `${folder}/sshd_config`,
    `${settings}
     ListenAddress ${HOST}:${port}
     HostKey ${ed25519.file}
     HostKey ${rsa.file}
     AuthorizedKeysFile ${folder}/authorized_keys
     AllowUsers ${USER}
     PermitRootLogin yes
     StrictModes no
     UsePAM no
     PidFile none
     MaxStartups 100
     DisableForwarding yes
     Subsystem sftp ${sftpServer}
     ForceCommand ${sftpServer}\n`,
  );

  const daemon = stack.use(
    new Daemon({
      command: boundByFileModes([sshd, "-D", "-e", "-f", `${folder}/sshd_config`]),
      folder,
      env: await privateAccount(folder, root),
      isReady: () => isListening(port),
    }),
  );
  await daemon.start();

  return owning(stack, {
    port,
    root,
    url: `sftp://${USER}@${HOST}:${port}${root}`,
    /** Its `[servers.NAME]`. */
    server: {
      url: `sftp://${USER}@${HOST}:${port}${root}`,
      private_key_file: plain.file,
      host_key: ed25519.fingerprint,
    },
    authorize: (key: string) => Deno.writeTextFile(`${folder}/authorized_keys`, key, { append: true }),
    user: USER,
    password: PASSWORD,
    privateKeyFile: plain.file,
    lockedKeyFile: locked.file,
    passphrase: PASSPHRASE,
    hostKeys: { ed25519: ed25519.fingerprint, rsa: rsa.fingerprint },
    log: () => daemon.log(),
  });
}

export async function makeKey(file: string, type: string, passphrase = "") {
  const keygen = findProgram("ssh-keygen", "openssh-client");
  await run([
    keygen,
    "-q",
    "-t",
    type,
    ...type === "rsa" ? ["-b", "2048"] : [],
    "-a",
    "1",
    "-N",
    passphrase,
    "-f",
    file,
  ]);
  const [, fingerprint] = (await run([keygen, "-l", "-f", `${file}.pub`])).split(" ");
  return { file, fingerprint, publicKey: await Deno.readTextFile(`${file}.pub`) };
}
