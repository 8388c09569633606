/** The algorithms that we offer, best first. Each was seen to work under Deno, where some of ssh2's defaults do not. */
import type { Algorithms, ServerHostKeyAlgorithm } from "ssh2-types";

const CURRENT = {
  kex: [
    "curve25519-sha256",
    "curve25519-sha256@libssh.org",
    "ecdh-sha2-nistp256",
    "ecdh-sha2-nistp384",
    "diffie-hellman-group14-sha256",
    "diffie-hellman-group-exchange-sha256",
    "diffie-hellman-group15-sha512",
    "diffie-hellman-group16-sha512",
    "diffie-hellman-group17-sha512",
    "diffie-hellman-group18-sha512",
  ],
  // Fastest first, as measured.
  cipher: [
    "chacha20-poly1305@openssh.com",
    "aes128-ctr",
    "aes256-ctr",
    "aes192-ctr",
    "aes128-gcm@openssh.com",
    "aes256-gcm@openssh.com",
  ],
  hmac: [
    "hmac-sha2-256-etm@openssh.com",
    "hmac-sha2-512-etm@openssh.com",
    "hmac-sha1-etm@openssh.com",
    "hmac-sha2-256",
    "hmac-sha2-512",
    "hmac-sha1",
  ],
  compress: ["none"],
} satisfies Algorithms;

const WITH_LEGACY = {
  ...CURRENT,
  kex: [
    ...CURRENT.kex,
    "diffie-hellman-group14-sha1",
    "diffie-hellman-group-exchange-sha1",
    "diffie-hellman-group1-sha1",
  ],
  cipher: [...CURRENT.cipher, "aes128-cbc", "aes256-cbc", "3des-cbc"],
  hmac: [...CURRENT.hmac, "hmac-sha1-96", "hmac-md5"],
} satisfies Algorithms;

const HOST_KEY_TYPES: ServerHostKeyAlgorithm[][] = [
  ["ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
];

/**
 * A server shows one host key for each connection, so a pinned key of a later type takes another connection to see.
 * Each offer leaves out one more type.
 */
export function offersOf(allowsLegacy = false): Algorithms[] {
  const types: ServerHostKeyAlgorithm[][] = allowsLegacy ? [...HOST_KEY_TYPES, ["ssh-dss"]] : HOST_KEY_TYPES;
  const others = allowsLegacy ? WITH_LEGACY : CURRENT;
  return types.map((_, index) => ({ ...others, serverHostKey: types.slice(index).flat() }));
}
