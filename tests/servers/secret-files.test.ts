import assert from "node:assert/strict";
import { redact } from "../../lib/secrets.ts";
import { Settings } from "../../lib/settings/settings.ts";
import { Hub } from "../support/hub.ts";

Deno.test("${file:PATH} reads a secret from a file beside the settings, only for the section that is used", async () => {
  using hub = new Hub({
    database: "postgres://${file:keys/user}:${file:keys/password}@db.example.com/orders",
    servers: {
      partners: { url: "ftp://user@ftp.example.com", password: "${file:keys/password}" },
      other: { url: "ftp://user@ftp.example.com", password: "${file:keys/missing}" },
    },
  });
  hub.write("keys/user", "me@example.com\n");
  hub.write("keys/password", "\uFEFF p@ss/${HOME} $& \r\n");
  const settings = await Settings.load([], `${hub.folder}/filehub.toml`);
  const password = " p@ss/${HOME} $& ";
  assert.equal(settings.server("partners").password, password);
  const { username, password: inUrl, host } = settings.database;
  assert.deepEqual([username, inUrl, host].map(decodeURIComponent), ["me@example.com", password, "db.example.com"]);
  assert.equal(redact(`530 ${password} is wrong`), "530 *** is wrong");
  assert.throws(
    () => settings.server("other"),
    /servers\.other\.password needs the file \S+keys\/missing, which cannot/,
  );
});
