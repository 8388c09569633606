/** A feed's PGP keys. Unlocking one takes long, so each file is read once. A fault in them is one of the settings. */
import * as openpgp from "openpgp";
import { reasonOf, SettingsError } from "../errors.ts";
import type { WrapperKeys } from "./wrapper.ts";

const loaded = new Map<string, Promise<openpgp.Key[]>>();

export function ourKeys(path: string, passphrase?: string): Promise<openpgp.PrivateKey[]> {
  return load("private_key_file", path, passphrase, async (key) => {
    if (!key.isPrivate()) throw new Error("it is a public key");
    const privateKey = key as openpgp.PrivateKey;
    if (privateKey.isDecrypted()) return privateKey;
    if (!passphrase) throw new Error("it needs pgp.passphrase");
    return await openpgp.decryptKey({ privateKey, passphrase });
  }) as Promise<openpgp.PrivateKey[]>;
}

export async function sendersKeys({ signed_by = [] }: NonNullable<WrapperKeys["pgp"]>): Promise<openpgp.Key[]> {
  return (await Promise.all(signed_by.map((path) => load("signed_by", path, undefined, (key) => key)))).flat();
}

/** For `doctor`. */
export async function checkKeys(pgp: NonNullable<WrapperKeys["pgp"]>): Promise<string> {
  const ours = pgp.private_key_file ? await ourKeys(pgp.private_key_file, pgp.passphrase) : [];
  const keys = [...ours, ...await sendersKeys(pgp)];
  return `PGP keys ${keys.map((key) => key.getKeyID().toHex().toUpperCase()).join(", ")} can be used`;
}

function load(
  setting: string,
  path: string,
  passphrase: string | undefined,
  prepare: (key: openpgp.Key) => openpgp.Key | Promise<openpgp.Key>,
): Promise<openpgp.Key[]> {
  return loaded.getOrInsertComputed(JSON.stringify([setting, path, passphrase]), async () => {
    try {
      const binaryKeys = await Deno.readFile(path);
      const armoredKeys = new TextDecoder().decode(binaryKeys);
      const keys = await (armoredKeys.includes("-----BEGIN")
        ? openpgp.readKeys({ armoredKeys })
        : openpgp.readKeys({ binaryKeys }));
      return await Promise.all(keys.map(prepare));
    } catch (cause) {
      throw new SettingsError(`pgp.${setting} (${path}) cannot be used: ${reasonOf(cause)}`, { cause });
    }
  });
}
