import { Buffer } from "node:buffer";
import * as v from "valibot";
import { textOrList } from "./values.ts";

const FINGERPRINT = /^SHA256:(?:(?<base64>[A-Za-z\d+/]{43})=?|(?<hex>(?:[\dA-Fa-f]{2}:?){32}))$/;

const pin = v.pipe(
  v.string(),
  v.regex(FINGERPRINT, 'must be a fingerprint, as doctor prints it: "SHA256:…"'),
  v.transform((value) => {
    const { base64, hex } = value.match(FINGERPRINT)!.groups!;
    return `SHA256:${base64 ?? Buffer.from(hex.replaceAll(":", ""), "hex").toString("base64").slice(0, -1)}`;
  }),
);

/** One fingerprint or several. Browsers and openssl show them in hexadecimal, which is taken too. */
export const certificatePins = v.pipe(textOrList, v.array(pin));
