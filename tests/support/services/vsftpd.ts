import { X509Certificate } from "node:crypto";
import { PASSWORD, privateAccount, USER } from "./account.ts";
import { makeCertificates } from "./certificates.ts";
import {
  boundByFileModes,
  Daemon,
  findProgram,
  freePort,
  HOST,
  IS_ROOT,
  isListening,
  owning,
  properties,
  scratchFolder,
} from "./process.ts";

export interface VsftpdOptions {
  tls?: "none" | "explicit" | "implicit";
  tls12Only?: boolean;
  /** On by default, as in vsftpd. */
  requireSslReuse?: boolean;
  idleTimeoutSeconds?: number;
  /** Further lines of vsftpd.conf. */
  settings?: Record<string, string | number>;
}

export type Vsftpd = Awaited<ReturnType<typeof startVsftpd>>;

/** A real vsftpd, whose `/` is `root` on disk. `chmod 555` makes a folder read-only for its user. */
export async function startVsftpd(options: VsftpdOptions = {}) {
  const { tls = "none", tls12Only = false, requireSslReuse = true, idleTimeoutSeconds = 300 } = options;
  const vsftpd = findProgram("vsftpd", "vsftpd");
  if (!IS_ROOT) throw new Error("This test needs root, without which vsftpd cannot confine its user to a folder.");
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "vsftpd");
  const root = `${folder}/root`;
  const port = freePort();
  await Deno.mkdir(root);
  await Deno.mkdir(`${folder}/empty`, { mode: 0o555 });
  const { caFile, certificateFile, keyFile } = await makeCertificates(folder);

  await Deno.writeTextFile(`${folder}/openssl.cnf`, opensslSettings(tls12Only ? "TLSv1.2" : "TLSv1.3"));
  const settings = {
    listen: true,
    listen_address: HOST,
    listen_port: port,
    secure_chroot_dir: `${folder}/empty`,
    // These three need rights that a container may lack.
    isolate: false,
    isolate_network: false,
    seccomp_sandbox: false,
    max_per_ip: 0,
    delay_failed_login: 0,
    idle_session_timeout: idleTimeoutSeconds,
    anonymous_enable: false,
    local_enable: true,
    pam_service_name: "vsftpd",
    chroot_local_user: true,
    allow_writeable_chroot: true,
    write_enable: true,
    local_umask: "022",
    ssl_enable: tls !== "none",
    implicit_ssl: tls === "implicit",
    require_ssl_reuse: requireSslReuse,
    ssl_ciphers: "HIGH",
    rsa_cert_file: certificateFile,
    rsa_private_key_file: keyFile,
    ...options.settings,
  };
  await Deno.writeTextFile(`${folder}/vsftpd.conf`, properties(settings).replace(/=(true|false)$/gm, yesOrNo));

  const daemon = stack.use(
    new Daemon({
      command: boundByFileModes([vsftpd, `${folder}/vsftpd.conf`]),
      folder,
      env: { ...await privateAccount(folder, root), OPENSSL_CONF: `${folder}/openssl.cnf` },
      isReady: () => isListening(port),
    }),
  );
  await daemon.start();

  const url = `${tls === "none" ? "ftp" : "ftps"}://${USER}@${HOST}:${port}`;
  const server = {
    url,
    password: PASSWORD,
    ...tls !== "none" &&
      { certificate: `SHA256:${new X509Certificate(Deno.readFileSync(certificateFile)).fingerprint256}` },
    ...tls === "implicit" && { implicit_tls: true },
  };
  return owning(stack, { port, root, url, server, user: USER, password: PASSWORD, caFile });
}

function yesOrNo(match: string): string {
  return match === "=true" ? "=YES" : "=NO";
}

/** vsftpd 3.0.3 has no setting for the highest TLS version, but the OpenSSL under it has. */
function opensslSettings(maxProtocol: string): string {
  return `openssl_conf=init\n[init]\nssl_conf=ssl\n[ssl]\nsystem_default=tls\n[tls]\nMaxProtocol=${maxProtocol}\n`;
}
