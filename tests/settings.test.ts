import assert from "node:assert/strict";
import { loadSettings } from "../jobs/all.ts";
import { greenfield, Hub } from "./support/hub.ts";
import { intakeFeed } from "../lib/settings/intake.ts";

async function errorOf(settings) {
  using hub = new Hub(settings);
  const load = async () => (await loadSettings(`${hub.folder}/filehub.toml`)).feed("a", intakeFeed);
  const error = await load().catch((error) => error);
  assert.equal(error.name, "SettingsError");
  assert.ok(error.message.startsWith(`${hub.folder}/filehub.toml: `));
  return error.message;
}

Deno.test("an error in the settings names the file, the key and the remedy", async () => {
  const feed = (keys) => ({ intake: { a: { ...greenfield, ...keys } } });
  const cases = [
    [feed({ patern: "x" }), /intake\.a\.patern is not a known key here; correct/],
    [feed({ mapper: undefined }), /intake\.a\.mapper is missing; add it/],
    [feed({ pattern: "*.csv" }), /intake\.a\.pattern must be a regular expression/],
    [feed({ min_age: "30" }), /intake\.a\.min_age must be a number/],
    [feed({ marker: "$2.ok" }), /intake\.a\.marker uses \$2/],
    [feed({ processed: "in/" }), /intake\.a\.processed must be another folder/],
    [feed({ server: "other" }), /there is no \[servers\.other\]/],
    [feed({ encoding: "klingon" }), /intake\.a\.encoding must be an encoding/],
    [feed({ expect: "0 0 30 2 *" }), /intake\.a\.expect must be a cron pattern that fires/],
    [feed({ path: "${FILEHUB_TEST_UNSET}" }), /intake\.a\.path needs the environment variable FILEHUB_TEST_UNSET/],
    [{ timezone: "Mars/Olympus" }, /timezone must be a time zone/],
    [{ database: "mysql://host/db" }, /database must be "embedded:FOLDER" or/],
    [{ servers: { partners: { url: "smb://host" } } }, /servers\.partners\.url must start with/],
    [{ servers: { partners: { url: "ftp://host", host_key: "x" } } }, /servers\.partners\.host_key is not a known key/],
    [{ summary: { from: "a@example.com", to: ["b@example.com"] } }, /summary\.deliver is missing/],
  ];
  for (const [settings, message] of cases) assert.match(await errorOf(settings), message);
});

Deno.test("commands", async (t) => {
  const summary = { from: "a@example.com", to: ["b@example.com"], deliver: { url: "smtp://${UNSET_HOST}" } };
  using hub = new Hub({ intake: { greenfield }, summary });

  await t.step("an unset name in another job's section is no error", async () => {
    assert.equal((await hub.job("intake")).code, 0);
  });

  await t.step("wrong usage is exit 2", async () => {
    for (const args of [["--wrong"], ["extra"], ["--feed", "unknown"], ["--config", "missing.toml"]]) {
      assert.equal((await hub.run("intake", ...args)).code, 2, args[0]);
    }
    assert.match((await hub.run("intake", "--help")).stdout, /^Usage: filehub intake/);
  });

  await t.step("a syntax error does not show the password beside it", async () => {
    hub.write("filehub.toml", '[servers.a]\npassword = "correct horse\n');
    const { code, stdout, stderr } = await hub.run("intake", "--json");
    assert.equal(code, 2);
    assert.match(stderr, /filehub\.toml: line 2/);
    assert.doesNotMatch(stdout + stderr, /horse/);
  });
});
