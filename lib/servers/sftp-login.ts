import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
// @ts-types="@types/ssh2-sftp-client"
import SftpClient from "ssh2-sftp-client";
import type { Client as Ssh } from "ssh2-types";
import type { ServerSettings } from "../settings/server.ts";
import { type Connection, hostOf, SILENCE_MS } from "./server.ts";
import { SftpConnection } from "./sftp.ts";

type Algorithms = NonNullable<SftpClient.ConnectOptions["algorithms"]>;
type HostKeyAlgorithms = Extract<Algorithms["serverHostKey"], unknown[]>;

/** A server shows one key for each connection, so a pinned key of a later type takes another connection to see. */
const HOST_KEY_TYPES: HostKeyAlgorithms[] = [
  ["ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
];

/** Fastest first, as measured under Deno. */
const CIPHERS: Algorithms["cipher"] = [
  "chacha20-poly1305@openssh.com",
  "aes128-ctr",
  "aes256-ctr",
  "aes192-ctr",
  "aes128-gcm@openssh.com",
  "aes256-gcm@openssh.com",
];

export async function connectSftp(server: ServerSettings<"sftp">): Promise<Connection> {
  const pinned = (server.host_key ?? []).map((fingerprint) => fingerprint.replace(/=+$/, ""));
  const offered: string[] = [];
  for (let types = HOST_KEY_TYPES; types.length > 0; types = types.slice(1)) {
    let isTrusted: boolean | undefined;
    try {
      // The verifier must not be async: the library takes any promise for a yes.
      return await login(server, types.flat(), (key) => {
        offered.push(fingerprintOf(key));
        return isTrusted = pinned.includes(fingerprintOf(key));
      });
    } catch (error) {
      if (isTrusted || offered.length === 0) throw error;
      if (isTrusted === undefined || pinned.length === 0) break;
    }
  }
  const [first] = offered;
  const all = [...new Set(offered)].join(" and ");
  throw new Error(
    pinned.length === 0
      ? `host_key is not set. Check with the server's owner that its key is ${first}, then add: host_key = "${first}"`
      : `the host key is not the one in host_key. The server offered ${all}; ask its owner whether the key has changed`,
  );
}

async function login(
  { url, private_key_file, passphrase, ...server }: ServerSettings<"sftp">,
  serverHostKey: HostKeyAlgorithms,
  hostVerifier: (key: Buffer) => boolean,
): Promise<Connection> {
  const password = server.password ?? (decodeURIComponent(url.password) || undefined);
  // Without callbacks of our own, the library prints its events to stdout.
  const client = new SftpClient("sftp", { error: () => {}, end: () => {}, close: () => {} });
  const { client: ssh } = client as unknown as { client: Ssh };
  ssh.on("connect", () => ssh.setNoDelay(true));
  // Many servers ask for the password as a question instead.
  ssh.on("keyboard-interactive", (_name, _text, _language, prompts, answer) => answer(prompts.map(() => password!)));
  const timeout = Promise.withResolvers<never>();
  const timer = setTimeout(() => timeout.reject(new Error("the server did not answer in time")), SILENCE_MS);
  try {
    const connecting = client.connect({
      host: hostOf(url),
      port: Number(url.port || 22),
      username: decodeURIComponent(url.username),
      password,
      tryKeyboard: password !== undefined,
      privateKey: private_key_file && Buffer.from(Deno.readFileSync(private_key_file)),
      passphrase,
      hostVerifier,
      algorithms: { serverHostKey, cipher: CIPHERS },
    });
    return new SftpConnection(ssh, await Promise.race([connecting, timeout.promise]));
  } catch (error) {
    ssh.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}
