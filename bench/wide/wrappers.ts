/** The file of "CSV orders" in each wrapper, as the real programs make it. */
import assert from "node:assert/strict";
import { run } from "../../tests/support/services/process.ts";
import { GREENFIELD } from "../cases/orders.ts";
import { makeOrders, ordersCsv } from "../order-files.ts";
import type { Probe } from "./growth.ts";

const GPG = "gpg --homedir . --batch --quiet --pinentry-mode loopback --passphrase ''";

export const WRAPPER_PROBES: Record<string, Probe> = {
  "gzip": wrapped("gzip", "gzip < GF_1.csv"),
  "zip": wrapped("zip", "zip -q - GF_1.csv"),
  "pgp": wrapped(
    "PGP, encrypted and signed",
    `${GPG} --quick-generate-key hub future-default default && ${GPG} --export-secret-keys > secret.key &&
    ${GPG} --export > public.key && ${GPG} -r hub -se < GF_1.csv && gpgconf --homedir . --kill gpg-agent`,
    { pgp: { private_key_file: "secret.key", signed_by: "public.key" } },
  ),
};

function wrapped(title: string, script: string, keys: object = {}): Probe {
  return {
    size: 100_000,
    unit: "lines",
    async measure(site, size) {
      site.write("GF_1.csv", ordersCsv(makeOrders({ lines: size, maxLines: 40 })));
      await run(["sh", "-c", `(${script}) > "$0"`, `${site.drop}/in/orders`], { cwd: site.folder });
      site.addFeed("intake", { ...GREENFIELD, pattern: "orders", ...keys });
      const measured = await site.measure(site.filehub("intake"));
      assert.equal(await site.query("select count(*) from order_lines"), `${size}`);
      return { [`CSV orders in ${title}`]: measured };
    },
  };
}
