import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect } from "node:net";
import type { Algorithms, AuthenticationType, Client as Ssh } from "ssh2-types";
import { fingerprintOf } from "../certificates.ts";
import { reasonOf } from "../errors.ts";
import type { ServerSettings } from "../settings/server.ts";
import { type Connection, hostOf, SILENCE_MS } from "./server.ts";
import { SftpConnection } from "./sftp.ts";
import { SftpChannel } from "./sftp-channel.ts";
import { offersOf } from "./ssh-algorithms.ts";
import { readPrivateKey } from "./ssh-key.ts";

export async function connectSftp(server: ServerSettings<"sftp">): Promise<Connection> {
  const pinned = (server.host_key ?? []).map((fingerprint) => fingerprint.replace(/=+$/, ""));
  const offered: string[] = [];
  for (const algorithms of offersOf(server.legacy_algorithms)) {
    let isTrusted: boolean | undefined;
    try {
      // The verifier must not be async: the library takes any promise for a yes.
      const channel = await login(server, algorithms, (key) => {
        offered.push(fingerprintOf(key));
        return isTrusted = pinned.includes(fingerprintOf(key));
      });
      return new SftpConnection(channel);
    } catch (error) {
      if (isTrusted || offered.length === 0) throw withRemedy(error, server);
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
  algorithms: Algorithms,
  hostVerifier: (key: Buffer) => boolean,
): Promise<SftpChannel> {
  const password = server.password ?? (decodeURIComponent(url.password) || undefined);
  const privateKey = private_key_file && readPrivateKey(private_key_file, passphrase);
  const sock = connect({ host: hostOf(url), port: Number(url.port || 22) });
  const failure = Promise.withResolvers<never>();
  const timer = setTimeout(() => failure.reject(new Error("the server did not answer in time")), SILENCE_MS);
  sock.on("error", failure.reject).on("close", () => failure.reject(new Error("the server closed the connection")));
  try {
    await Promise.race([once(sock, "connect"), failure.promise]);
    sock.setNoDelay(true);
    // Loaded only now, while the server starts its own end.
    // @ts-types="@types/ssh2-sftp-client"
    const { default: SftpClient } = await import("ssh2-sftp-client");
    // Without callbacks of our own, the library prints its events to stdout.
    const client = new SftpClient("sftp", { error: () => {}, end: () => {}, close: () => {} });
    const { client: ssh } = client as unknown as { client: Ssh };
    // Many servers ask for the password as a question instead.
    ssh.on("keyboard-interactive", (_name, _text, _language, prompts, answer) => answer(prompts.map(() => password!)));
    const connecting = client.connect({
      sock,
      username: decodeURIComponent(url.username),
      password,
      tryKeyboard: password !== undefined,
      privateKey,
      passphrase,
      hostVerifier,
      algorithms,
      authHandler: methodChooser([
        ...privateKey ? ["publickey"] as const : [],
        ...password ? ["password", "keyboard-interactive"] as const : [],
      ]),
    });
    return new SftpChannel(sock, ssh, await Promise.race([connecting, failure.promise]));
  } catch (error) {
    sock.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * A server that wants two proofs, such as a key and then a password, changes what it accepts after the first. So each
 * method is tried once for each such list. The first is tried without asking for the list, which saves a round trip.
 */
function methodChooser(ours: AuthenticationType[]): (accepted: string[] | null) => AuthenticationType | false {
  const tried = new Set<string>();
  let last: AuthenticationType | undefined;
  return (accepted) => {
    tried.add(`${last} of ${accepted}`);
    last = ours.find((method) => (accepted?.includes(method) ?? true) && !tried.has(`${method} of ${accepted}`));
    return last ?? false;
  };
}

function withRemedy(cause: unknown, { legacy_algorithms }: ServerSettings<"sftp">): unknown {
  if (!/no matching/.test(reasonOf(cause))) return cause;
  const remedy = legacy_algorithms
    ? "Ask the server's owner to allow another"
    : "If the server is an old one, set legacy_algorithms = true";
  return new Error(`${reasonOf(cause)}. ${remedy}`, { cause });
}
