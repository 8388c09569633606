import assert from "node:assert/strict";
import { databaseSuite } from "../suites/database.ts";
import { serverSuite } from "../suites/server.ts";
import { greenfield, Hub } from "../support/hub.ts";
import { GREENFIELD_CSV } from "../support/orders.ts";
import { startOpenssh } from "../support/services/openssh.ts";
import { startPostgres } from "../support/services/postgres.ts";
import { freePort } from "../support/services/process.ts";
import { startVsftpd } from "../support/services/vsftpd.ts";

Deno.test("intake on real servers", async (t) => {
  await using postgres = await startPostgres();
  await using ssh = await startOpenssh();
  const hubOn = async (partners, root) =>
    new Hub({ database: await postgres.createDatabase(), servers: { partners }, intake: { greenfield } }, root);

  /** The one error of a poll that must fail. */
  async function errorOf(hub) {
    const { code, json } = await hub.job("intake");
    assert.deepEqual([code, json.errors.length], [1, 1]);
    return json.errors[0].reason;
  }

  await t.step("PostgreSQL", async (t) => {
    using hub = new Hub({ database: await postgres.createDatabase() });
    await databaseSuite(t, hub);
  });

  await t.step("PostgreSQL that is down or refuses us leaves the file, and its password out of the log", async () => {
    using hub = new Hub({ intake: { greenfield } });
    hub.upload("in/GF_1.csv", GREENFIELD_CSV);
    hub.env.PGPASSWORD = "wr@ng/pass#word";
    for (const port of [postgres.port, freePort()]) {
      hub.configure({ database: `postgres://filehub:\${PGPASSWORD}@127.0.0.1:${port}/postgres` });
      const { code, stdout, stderr } = await hub.job("intake");
      assert.equal(code, 1);
      assert.match(stderr, port === postgres.port ? /password authentication failed/ : /ECONNREFUSED|CONNECT_TIMEOUT/);
      assert.doesNotMatch(stdout + stderr, /pass#word|pass%23word/);
    }
    assert.deepEqual(hub.list("in"), ["GF_1.csv"]);
  });

  await t.step("a database that cannot hold every character is refused", async () => {
    const url = await postgres.createDatabase();
    await postgres.psql(url, "create database latin encoding 'LATIN1' template template0");
    using hub = new Hub({ database: new URL("/latin", url).href, intake: { greenfield } });
    const { code, stderr } = await hub.job("intake");
    assert.equal(code, 2);
    assert.match(stderr, /encoding is LATIN1/);
  });

  await t.step("SFTP", async (t) => {
    using hub = await hubOn(
      { url: ssh.url, private_key_file: ssh.privateKeyFile, host_key: ssh.hostKeys.ed25519 },
      ssh.root,
    );
    await serverSuite(t, hub);
  });

  await t.step("SFTP logins and host keys", async () => {
    using hub = await hubOn({}, `${ssh.root}/logins`);
    const use = (keys) => (hub.configure({ servers: { partners: { url: `${ssh.url}/logins`, ...keys } } }), hub);
    const { password, passphrase, hostKeys: { ed25519, rsa } } = ssh;
    const wrongKey = `SHA256:${"A".repeat(43)}`;
    for (
      const keys of [
        { password, host_key: [wrongKey, ed25519] },
        { private_key_file: ssh.lockedKeyFile, passphrase, host_key: rsa },
      ]
    ) assert.deepEqual((await use(keys).job("intake")).json.errors, []);
    assert.ok((await errorOf(use({ password }))).includes(`host_key = "${ed25519}"`));
    assert.match(await errorOf(use({ password, host_key: wrongKey })), /not the one in host_key/);
    assert.match(await errorOf(use({ password: "not-the-password", host_key: ed25519 })), /authentication/);
  });

  await t.step("a dead server holds up no other", async () => {
    using hub = new Hub({ database: await postgres.createDatabase() });
    const dead = { url: `sftp://nobody@127.0.0.1:${freePort()}`, password: "unused" };
    hub.configure({
      servers: { ...hub.settings.servers, dead },
      intake: { a: { ...greenfield, server: "dead" }, greenfield },
    });
    hub.upload("in/GF_1.csv", GREENFIELD_CSV);
    assert.match(await errorOf(hub), /Server dead: cannot connect/);
    assert.deepEqual(hub.list("processed"), ["GF_1.csv"]);
  });

  for (const tls of ["none", "explicit", "implicit"]) {
    await t.step(`FTP with TLS: ${tls}`, async (t) => {
      await using ftp = await startVsftpd({ tls });
      const partners = { url: ftp.url, password: ftp.password, ...(tls === "implicit" && { implicit_tls: true }) };
      using hub = await hubOn(partners, ftp.root);
      if (tls !== "none") assert.match(await errorOf(hub), /certificate|issuer/i);
      hub.env.DENO_CERT = ftp.caFile;
      await serverSuite(t, hub);
    });
  }

  await t.step("FTPS on TLS 1.2 works with and without session reuse", async () => {
    for (const requireSslReuse of [false, true]) {
      await using ftp = await startVsftpd({ tls: "explicit", tls12Only: true, requireSslReuse });
      using hub = await hubOn({ url: ftp.url, password: ftp.password }, ftp.root);
      hub.env.DENO_CERT = ftp.caFile;
      hub.upload("in/GF_1.csv", GREENFIELD_CSV);
      assert.deepEqual((await hub.job("intake")).outcomes, { "GF_1.csv": "processed" });
    }
  });
});
