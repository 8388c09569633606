/** Reads a private key into a form that ssh2 takes: OpenSSH's own, or an unencrypted PEM of the older kind. */
import { Buffer } from "node:buffer";
import { createPrivateKey, type KeyObject } from "node:crypto";

export function readPrivateKey(file: string, passphrase?: string): string {
  const text = new TextDecoder().decode(Deno.readFileSync(file)).trim();
  if (text.startsWith("PuTTY-User-Key-File-")) {
    const isReadable = /^PuTTY-User-Key-File-2: ssh-(rsa|dss)/.test(text);
    if (isReadable) return text;
    throw new Error(`${file} is a PuTTY key. Convert it with: puttygen ${file} -O private-openssh -o NEW_FILE`);
  }
  const isPkcs8OrEncrypted = /^(-----BEGIN (ENCRYPTED )?PRIVATE KEY-----|Proc-Type: 4,ENCRYPTED)/m.test(text);
  if (!isPkcs8OrEncrypted) return text;
  try {
    const key = createPrivateKey({ key: text, passphrase });
    if (key.asymmetricKeyType === "ed25519") return inOpensshFormat(key);
    return key.export({ format: "pem", type: key.asymmetricKeyType === "ec" ? "sec1" : "pkcs1" }) as string;
  } catch (cause) {
    const hint = text.includes("ENCRYPTED") ? "Check passphrase, or convert" : "Convert";
    throw new Error(`${file} cannot be read as a key. ${hint} a copy with: ssh-keygen -p -f COPY`, { cause });
  }
}

/** Ed25519 has no older PEM. The layout is that of OpenSSH's PROTOCOL.key. */
function inOpensshFormat(key: KeyObject): string {
  const { d, x } = key.export({ format: "jwk" });
  const [seed, point] = [d, x].map((part) => Buffer.from(part!, "base64url"));
  const publicKey = fields("ssh-ed25519", point);
  const secret = Buffer.concat([Buffer.alloc(8), publicKey, fields(Buffer.concat([seed, point]), "")]);
  const padding = Uint8Array.from({ length: -secret.length & 7 }, (_, index) => index + 1);
  const body = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    Uint8Array.of(0, 0, 0, 1),
    fields(publicKey, Buffer.concat([secret, padding])),
  ]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString("base64")}\n-----END OPENSSH PRIVATE KEY-----`;
}

/** Each value after its length. */
function fields(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(value.length);
    return [length, Buffer.from(value)];
  }));
}
