import { createHash } from "node:crypto";
import type { TLSSocket } from "node:tls";

/** Throws unless the server's certificate has one of these fingerprints, in base64 or in hexadecimal. */
export function assertPinned(socket: TLSSocket, pins: string[]): void {
  const digest = createHash("sha256").update(socket.getPeerCertificate().raw).digest();
  const base64 = digest.toString("base64").replace(/=$/, "");
  const matches = (pin: string): boolean =>
    pin.replace(/=$/, "") === base64 || pin.replaceAll(":", "").toLowerCase() === digest.toString("hex");
  if (pins.some((pin) => matches(pin.slice("SHA256:".length)))) return;
  throw new Error(`its certificate is SHA256:${base64}, which is not the one that "certificate" names`);
}
