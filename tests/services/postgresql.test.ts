/** PostgreSQL as its owners set it up. */
import assert from "node:assert/strict";
import { chownSync, statSync } from "node:fs";
import { openDatabase } from "../../lib/database/database.ts";
import { Settings } from "../../lib/settings/settings.ts";
import { greenfield, Hub } from "../support/hub.ts";
import { greenfieldOrder } from "../support/orders.ts";
import { makeCertificates, makeSelfSigned } from "../support/services/certificates.ts";
import { startPgbouncer, startPostgres } from "../support/services/postgres.ts";
import { freePort } from "../support/services/process.ts";

Deno.test("PostgreSQL", async (t) => {
  await using postgres = await startPostgres();
  using hub = new Hub({ intake: { greenfield } });
  const url = await postgres.createDatabase();
  const { username, password, host, pathname } = new URL(url);
  const login = `postgres://${username}:${password}@`;

  /** The one value that a statement gives, through the settings file. */
  async function valueAt(address, statement) {
    hub.configure({ database: address });
    await using database = await openDatabase((await Settings.load([], `${hub.folder}/filehub.toml`)).database);
    return Object.values((await database.sql.unsafe(statement))[0])[0];
  }
  const usesTls = (address) => valueAt(address, "select ssl from pg_stat_ssl where pid = pg_backend_pid()");

  async function reconfigure(settings) {
    for (const [name, value] of Object.entries(settings)) {
      await postgres.psql(url, `alter system set ${name} = '${value}'`);
    }
    await postgres.restart();
  }
  function serveTls({ certificateFile, keyFile }) {
    const { uid, gid } = statSync(postgres.folder);
    chownSync(keyFile, uid, gid);
    return reconfigure({ ssl: "on", ssl_cert_file: certificateFile, ssl_key_file: keyFile });
  }

  await t.step("a database's own defaults break no run, directly or through PgBouncer", async () => {
    const odd = await postgres.createDatabase();
    const defaults = [
      "datestyle = 'German'",
      "default_transaction_isolation = serializable",
      "bytea_output = escape",
      "synchronous_commit = off",
    ];
    for (const setting of defaults) {
      await postgres.psql(odd, `alter database ${new URL(odd).pathname.slice(1)} set ${setting}`);
    }
    await using bouncer = await startPgbouncer(postgres.port);
    for (const port of [postgres.port, bouncer.port]) {
      const address = odd.replace(postgres.port, port);
      const inForce =
        "select current_setting('transaction_isolation') || ', ' || current_setting('synchronous_commit')";
      assert.equal(await valueAt(address, inForce), "read committed, on");
      assert.deepEqual(
        await valueAt(address, "select '2026-02-03 04:05Z'::timestamptz"),
        new Date("2026-02-03T04:05Z"),
      );
      assert.equal(String(await valueAt(address, "select 'a'::bytea")), "a");
      for (let index = 0; index < 40; index++) {
        hub.upload(`in/GF_${port}_${index}.csv`, greenfieldOrder(`${port}-${index}`));
      }
      for (const { code, stderr } of await Promise.all([hub.job("intake"), hub.job("intake")])) {
        assert.equal(code, 0, stderr);
      }
    }
    assert.equal((await postgres.psql(odd, "select count(*) from orders")).trim(), "80");
  });

  await t.step("PgBouncer in transaction mode, where a lock would not be ours alone, is refused", async () => {
    await using bouncer = await startPgbouncer(postgres.port, "pool_mode = transaction");
    hub.configure({ database: url.replace(postgres.port, bouncer.port) });
    const { code, stdout } = await hub.run("doctor");
    assert.notEqual(code, 0);
    assert.match(stdout, /pool_mode = session/);
  });

  await t.step("a Unix socket, in each of libpq's spellings", async () => {
    const { folder, port } = postgres;
    for (
      const address of [
        `${login}${encodeURIComponent(folder)}:${port}${pathname}`,
        `${login}${pathname}?host=${folder}&port=${port}`,
        `${login}:${port}${pathname}?host=${folder}`,
        `postgresql://${pathname}?host=${folder}&port=${port}&user=${username}&password=${password}`,
      ]
    ) assert.equal(await valueAt(address, "select inet_client_addr()"), null, address);
  });

  await t.step("of several hosts, the one that answers and takes writes", async () => {
    await using readOnly = await startPostgres();
    await readOnly.psql(await readOnly.createDatabase(), "alter system set default_transaction_read_only = on");
    await readOnly.restart();
    const hosts = `127.0.0.1:${freePort()},127.0.0.1:${readOnly.port},${host}`;
    assert.equal(await valueAt(`${login}${hosts}${pathname}`, "select inet_server_port()"), postgres.port);
  });

  await t.step("TLS is used where it is offered, and required only when asked", async () => {
    assert.equal(await usesTls(url), false);
    await assert.rejects(usesTls(`${url}?sslmode=require`), /does not support SSL/);
    await serveTls(await makeSelfSigned(postgres.folder));
    assert.equal(await usesTls(url), true);
    assert.equal(await usesTls(`${url}?sslmode=require`), true);
    assert.equal(await usesTls(`${url}?sslmode=disable`), false);
    await assert.rejects(usesTls(`${url}?sslmode=verify-full`), /certificate/);
  });

  await t.step("sslrootcert starts at the settings file", async () => {
    const certificates = await makeCertificates(postgres.folder);
    await serveTls(certificates);
    hub.write("keys/ca.pem", Deno.readFileSync(certificates.caFile));
    assert.equal(await usesTls(`${url}?sslmode=verify-full&sslrootcert=keys/ca.pem`), true);
    hub.write("keys/ca.pem", Deno.readFileSync((await makeSelfSigned(hub.folder)).certificateFile));
    await assert.rejects(usesTls(`${url}?sslmode=verify-full&sslrootcert=keys/ca.pem`), /certificate/);
  });

  await t.step("a server that offers TLS but admits us only without it still works", async () => {
    Deno.writeTextFileSync(`${postgres.folder}/data/pg_hba.conf`, "hostnossl all all all scram-sha-256\n");
    await postgres.restart();
    assert.equal(await usesTls(url), false);
  });
});
