/** SFTP servers that are not a stock OpenSSH, and keys that are not OpenSSH's own. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { truncateSync } from "node:fs";
import SftpClient from "ssh2-sftp-client";
import { isSameStamp } from "../../lib/servers/server.ts";
import { offersOf } from "../../lib/servers/ssh-algorithms.ts";
import { download, partnerIn, serverOf } from "../suites/contract.ts";
import { startAsyncssh } from "../support/services/asyncssh.ts";
import { makeKey, startOpenssh } from "../support/services/openssh.ts";
import { findProgram, run, scratchFolder } from "../support/services/process.ts";

async function logIn(keys) {
  using server = serverOf(keys);
  await server.list("/", () => false);
}

Deno.test("odd SFTP servers", async (t) => {
  await using ssh = await startAsyncssh();
  const partner = partnerIn(ssh.root);
  const names = Array.from({ length: 150 }, (_, index) => `${index}.csv`);
  for (const name of [...names, "folder/inner"]) await partner.upload(`in/${name}`, name);

  for (const oddity of ["coarse-times", "local-times", "no-times", "no-type-bits", "only-names"]) {
    await t.step(`a listing with ${oddity} gives the true kinds and stamps`, async () => {
      using server = serverOf(ssh.serverFor(oddity));
      const listing = await server.list("/in", () => true);
      assert.deepEqual(listing.filter(({ kind }) => kind !== "file").map(({ name, kind }) => [name, kind]), [[
        "folder",
        "folder",
      ]]);
      for (const name of names) {
        const entry = listing.find((entry) => entry.name === name);
        assert.deepEqual([entry.size, entry.modifiedMs], [name.length, 1_700_000_017_000]);
      }
      assert.ok(isSameStamp(await server.stat("/in/7.csv"), listing.find(({ name }) => name === "7.csv")));
    });
  }

  await t.step("150 files pass through 20 handles, and one that cannot be opened still fails", async () => {
    using server = serverOf(ssh.serverFor("few-handles"));
    const refused = assert.rejects(download(server, "/in/folder", 1), /cannot download \/in\/folder/);
    const contents = await Promise.all(names.map((name) => download(server, `/in/${name}`, name.length)));
    assert.deepEqual(contents.map(String), names);
    await refused;
  });

  await t.step("a read that gives less than was asked is not the file's end", async () => {
    const bytes = randomBytes(600_000);
    await partner.upload("random", bytes);
    using server = serverOf(ssh.serverFor("short-reads"));
    assert.ok(bytes.equals(await download(server, "/random")));
  });

  await t.step("a plain failure means missing only if the listing agrees", async () => {
    using server = serverOf(ssh.serverFor("missing-is-failure"));
    assert.equal(await server.stat("/in/gone.csv"), undefined);
    assert.equal(await server.stat("/no/such/folder.csv"), undefined);
    await server.makeFolder("/new/folder");
    await server.rename("/in/1.csv", "/new/folder/1.csv");
    assert.equal((await server.stat("/new/folder/1.csv")).size, 5);
    using failing = serverOf(ssh.serverFor("stat-fails"));
    assert.equal((await failing.stat("/in/2.csv")).size, 5);
  });
});

Deno.test("a file that shrinks during its download ends it", async () => {
  await using ssh = await startOpenssh();
  await partnerIn(ssh.root).upload("big", Buffer.alloc(20_000_000));
  using server = serverOf(ssh.server);
  let size = 0;
  await server.read("/big", 20_000_000, ({ length }) => {
    if ((size += length) === length) truncateSync(`${ssh.root}/big`, 5_000_000);
  });
  assert.equal(size, 5_000_000);
});

Deno.test("a login may need a key and a password, in either order", async () => {
  for (const methods of ["publickey,password", "password,publickey"]) {
    await using ssh = await startOpenssh(`AuthenticationMethods ${methods}`);
    const rsa = await makeKey(`${ssh.root}/rsa`, "rsa");
    await ssh.authorize(rsa.publicKey);
    await logIn({ ...ssh.server, password: ssh.password });
    await logIn({ ...ssh.server, password: ssh.password, private_key_file: rsa.file });
    await assert.rejects(logIn(ssh.server), /authentication/);
    await assert.rejects(logIn({ ...ssh.server, password: "not-the-password" }), /authentication/);
    // Each further attempt would bring an account nearer to being locked.
    assert.equal((await ssh.log()).match(/Failed password/g).length, 1);
  }
});

Deno.test("keys in other formats", async (t) => {
  await using ssh = await startOpenssh();
  await using stack = new AsyncDisposableStack();
  const cwd = await scratchFolder(stack, "keys");
  const use = (file, passphrase) => logIn({ ...ssh.server, private_key_file: `${cwd}/${file}`, passphrase });
  const sh = (line) => run(["sh", "-c", line], { cwd, env: { PUTTYGEN: findProgram("puttygen") } });
  const passphrase = "key-passphrase";

  for (const [type, options] of [["rsa", "-b 2048"], ["ecdsa", "-b 256"], ["ecdsa", "-b 384"]]) {
    await t.step(`${type} ${options} as PKCS#8 and PEM, with and without a passphrase`, async () => {
      await sh(`rm -f key; ssh-keygen -q -t ${type} ${options} -N '' -f key`);
      await ssh.authorize(await sh("cat key.pub"));
      for (const format of ["PKCS8", "PEM"]) {
        for (const secret of ["", passphrase]) {
          await sh(`cp key converted; ssh-keygen -q -p -m ${format} -N '${secret}' -f converted`);
          await use("converted", secret || undefined);
        }
        await assert.rejects(
          use("converted", "wrong-passphrase"),
          /Check passphrase, or convert a copy with: ssh-keygen/,
        );
      }
    });
  }

  await t.step("Ed25519 as openssl makes it", async () => {
    await sh(
      "openssl genpkey -algorithm ed25519 -out ed.pem; openssl pkey -in ed.pem -pubout -outform DER -out ed.der",
    );
    const point = Deno.readFileSync(`${cwd}/ed.der`).subarray(-32);
    await ssh.authorize(`ssh-ed25519 ${btoa(`\0\0\0\x0bssh-ed25519\0\0\0\x20${String.fromCharCode(...point)}`)}\n`);
    await use("ed.pem");
  });

  await t.step("a PuTTY key gets a command that converts it", async () => {
    await ssh.authorize(
      await sh("$PUTTYGEN -q -t ed25519 --new-passphrase /dev/null -o key.ppk; $PUTTYGEN key.ppk -L"),
    );
    const { message } = await use("key.ppk").catch((error) => error);
    await sh(message.match(/puttygen .*/)[0].replace("puttygen", "$PUTTYGEN"));
    await use("NEW_FILE");
  });
});

Deno.test("algorithms", async (t) => {
  await t.step("those that we offer work under Deno", async () => {
    await using ssh = await startAsyncssh();
    const { url, password } = ssh.server;
    const [{ compress: _, ...offer }] = offersOf(true);
    const failures = [];
    for (const [kind, names] of Object.entries(offer)) {
      // The large groups take asyncssh seconds each, and it no longer signs with ssh-rsa. Some are tried below.
      for (const name of names.filter((name) => !/group1[5-8]|exchange|^ssh-rsa/.test(name))) {
        const algorithms = { ...offer, ...kind === "hmac" && { cipher: ["aes128-ctr"] }, [kind]: [name] };
        const client = new SftpClient("sftp", { error() {}, end() {}, close() {} });
        client.on("connect", () => client.client.setNoDelay(true));
        const { hostname: host, username } = new URL(url);
        await client.connect({ host, port: ssh.port, username, password, algorithms }).then(() => client.list("/"))
          .catch((error) => failures.push(`${name}: ${error.message}`));
        client.client.destroy();
      }
    }
    assert.deepEqual(failures, []);
  });

  await t.step("a server that prefers ecdh-sha2-nistp521, which Deno lacks, is offered another", async () => {
    await using ssh = await startOpenssh("KexAlgorithms ecdh-sha2-nistp521,diffie-hellman-group-exchange-sha256");
    await logIn(ssh.server);
  });

  const OLD_SERVERS = [
    ["diffie-hellman-group14-sha1", "aes128-cbc", "hmac-sha1"],
    ["diffie-hellman-group1-sha1", "3des-cbc", "hmac-md5"],
    ["diffie-hellman-group-exchange-sha1", "aes256-cbc", "hmac-sha1-96"],
  ];
  for (const [kex, cipher, mac] of OLD_SERVERS) {
    await t.step(`${kex}, ${cipher} and ${mac} need legacy_algorithms`, async () => {
      await using ssh = await startOpenssh(
        `KexAlgorithms ${kex}\nCiphers ${cipher}\nMACs ${mac}\nHostKeyAlgorithms ssh-rsa`,
      );
      ssh.server.host_key = ssh.hostKeys.rsa;
      await assert.rejects(logIn(ssh.server), /set legacy_algorithms = true/);
      await logIn({ ...ssh.server, legacy_algorithms: true });
    });
  }
});
