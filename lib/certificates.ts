/** Pins: trust in one certificate, by its fingerprint, where no authority vouches for it. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { TLSSocket } from "node:tls";

/** In DER, this field follows the two outermost headers. */
const VERSION_3 = Buffer.from("a003020102", "hex");
const VERSION_ENDS_BY = 13;

/** As OpenSSH writes it, for a host key or a certificate. */
export function fingerprintOf(bytes: Uint8Array): string {
  return `SHA256:${createHash("sha256").update(bytes).digest("base64").replace(/=+$/, "")}`;
}

/**
 * Throws unless the peer is trusted: by one of the `pins`, or by an authority if there are none. It is for a socket
 * opened with `rejectUnauthorized: false`, after its handshake and before anything is sent.
 */
export function checkPin(socket: TLSSocket, pins: string[] = []): void {
  if (pins.length === 0 && socket.authorized) return;
  const { raw } = socket.getPeerCertificate();
  // Deno does not check that the sender of an older certificate has its key, so anyone could show a copy.
  if (!Buffer.from(raw ?? []).subarray(0, VERSION_ENDS_BY).includes(VERSION_3)) {
    throw new Error("the server's certificate is not X.509 version 3, and cannot be verified; ask for a new one");
  }
  const offered = fingerprintOf(raw);
  if (pins.includes(offered)) return;
  throw new Error(
    pins.length === 0
      ? `the server's certificate is not trusted (${socket.authorizationError}). Check with its owner that the ` +
        `fingerprint is ${offered}, then add: certificate = "${offered}"`
      : `the certificate is not the one in certificate. The server offered ${offered}; ask its owner whether it has changed`,
  );
}
