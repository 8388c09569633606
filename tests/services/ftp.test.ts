/** FTP servers that are not a stock vsftpd, and certificates that no authority vouches for. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { isSameStamp, PartialListing } from "../../lib/servers/server.ts";
import { download, partnerIn, serverOf } from "../suites/contract.ts";
import { greenfield, Hub } from "../support/hub.ts";
import { startProxy } from "../support/proxy.ts";
import { makeSelfSigned } from "../support/services/certificates.ts";
import { HOST, run, scratchFolder } from "../support/services/process.ts";
import { startProftpd } from "../support/services/proftpd.ts";
import { startPureFtpd } from "../support/services/pure-ftpd.ts";
import { startVsftpd } from "../support/services/vsftpd.ts";
import { startFtpRewriter } from "../support/ftp-rewriter.ts";

const NAMES = Array.from({ length: 40 }, (_, index) => `${index}.csv`);

/** What a poll does: each file is listed, read, seen to be unchanged, and moved to a name that is free. */
async function takeAll({ root }, keys) {
  for (const name of NAMES) await partnerIn(root).upload(`in/${name}`, name);
  await partnerIn(root).upload("processed/taken.csv", "taken");
  using server = serverOf(keys);
  const listing = await server.list("/in", () => true);
  assert.deepEqual(
    listing.map(({ name, kind }) => `${kind} ${name}`).sort(),
    NAMES.map((name) => `file ${name}`).sort(),
  );
  await Promise.all(listing.map(async (file) => {
    assert.equal(String(await download(server, `/in/${file.name}`, file.size)), file.name);
    assert.ok(isSameStamp(await server.stat(`/in/${file.name}`), file));
    assert.equal(await server.stat(`/processed/${file.name}`), undefined);
    await server.rename(`/in/${file.name}`, `/processed/${file.name}`);
  }));
  assert.equal((await server.stat("/processed/taken.csv")).size, 5);
  return listing;
}

Deno.test("a listing that Pure-FTPd cuts short is an error, with the names that it gave", async () => {
  await using ftp = await startPureFtpd();
  for (let index = 0; index < 10_050; index++) writeFileSync(`${ftp.root}/${index}`, "");
  using server = serverOf(ftp.server);
  const error = await server.list("/", () => false).catch((error) => error);
  assert.ok(error instanceof PartialListing);
  assert.match(error.message, /Server partners: cannot list \/: the server lists only \d+ names.*LimitRecursion/);
  assert.ok(error.entries.length > 9990);

  using hub = new Hub({ servers: { partners: ftp.server }, intake: { greenfield: { ...greenfield, path: "/" } } });
  await ftp.share();
  for (const command of ["doctor", "intake"]) {
    const { code, stdout, stderr } = await hub.run(command);
    assert.equal(code, 1);
    assert.match(stdout + stderr, /lists only \d+ names/);
  }
});

Deno.test("files are taken where SIZE or MDTM is denied", async () => {
  for (const command of ["SIZE", "MDTM"]) {
    await using ftp = await startVsftpd({ settings: { cmds_denied: command } });
    const [{ modifiedMs }] = await takeAll(ftp, ftp.server);
    assert.equal(modifiedMs, command === "SIZE" ? 1_700_000_017_000 : 0);
  }
  await using ftp = await startProftpd("ftp", "<Limit SIZE>\nDenyAll\n</Limit>");
  await takeAll(ftp, ftp.server);
});

Deno.test("files are taken where the server's words differ", async (t) => {
  await using ftp = await startProftpd("ftp");
  const REWRITES = {
    "a missing file is 450": { reply: (line) => line.replace(/^550 .*/, "450 Requested file action not taken") },
    "SIZE fails as if the file were missing": { reply: (line) => line.replace(/^213 \d{1,3}$/m, "550 Failed") },
    "a file is Type=File": {
      data: (text) => text.replaceAll("type=file", "Type=File").replaceAll("type=cdir", "Type=CDir"),
    },
    "a listing's times are local": { data: (text) => text.replaceAll("modify=2023111422", "modify=2023111423") },
  };
  for (const [name, rewrites] of Object.entries(REWRITES)) {
    await t.step(name, async () => {
      await run(["rm", "-rf", `${ftp.root}/processed`]);
      await using front = await startFtpRewriter(ftp.port, rewrites);
      await takeAll(ftp, { ...ftp.server, url: ftp.server.url.replace(ftp.port, front.port) });
      assert.ok(front.changes() > 0);
    });
  }
});

Deno.test("a transfer whose connection is reset is never taken for a short one", async () => {
  await using ftp = await startProftpd("ftp");
  await partnerIn(ftp.root).upload("a.csv", "whole");
  let transfers = 0;
  await using front = await startFtpRewriter(ftp.port, {
    data: (text) => transfers++ % 2 === 0 ? assert.fail() : text,
  });
  using server = serverOf({ ...ftp.server, url: ftp.server.url.replace(ftp.port, front.port) });
  assert.deepEqual((await server.list("/", () => true)).map(({ name }) => name), ["a.csv"]);
  assert.equal(String(await download(server, "/a.csv")), "whole");
  assert.equal(transfers, 4);
});

Deno.test("without EPSV, the address in a reply to PASV is ignored", async () => {
  await using ftp = await startVsftpd({ settings: { cmds_denied: "EPSV", pasv_address: "127.0.0.2" } });
  await takeAll(ftp, ftp.server);
});

Deno.test("many files use four logins, or as many as the server allows, and only one is refused", async () => {
  for (const [cap, logins, refusals] of [[0, 4, 0], [2, 2, 1], [1, 1, 1]]) {
    await using ftp = await startProftpd("ftp", cap ? `MaxClientsPerUser ${cap}` : "");
    // So that the files take far longer than the logins, however busy the machine is.
    await using proxy = await startProxy(ftp.port, { roundTripMs: 10 });
    await takeAll(ftp, { ...ftp.server, url: ftp.server.url.replace(ftp.port, proxy.port) });
    const log = await ftp.log();
    assert.equal([...log.matchAll(/Login successful/g)].length, logins);
    assert.equal([...log.matchAll(/Connection refused/g)].length, refusals);
  }
});

Deno.test("a run waits a little for another that holds the server's only login", async () => {
  await using ftp = await startProftpd("ftp", "MaxClientsPerUser 1");
  using first = serverOf(ftp.server);
  using second = serverOf(ftp.server);
  await first.list("/", () => true);
  setTimeout(() => first.close(), 400);
  assert.deepEqual(await second.list("/", () => true), []);
});

Deno.test("a self-signed certificate", async (t) => {
  await using ftp = await startProftpd("ftps");
  const list = async (keys) => {
    using server = serverOf({ ...ftp.server, ...keys });
    return await server.list("/", () => true);
  };

  await t.step("is refused before the password is sent, each time, with the pin that trusts it", async () => {
    await assert.rejects(list({ certificate: `SHA256:${"A".repeat(43)}` }), /not the one in certificate/);
    const { message } = await list({ certificate: undefined }).catch((error) => error);
    await assert.rejects(list({ certificate: undefined }), /not trusted/);
    assert.doesNotMatch(await ftp.log(), /Login successful/);
    assert.deepEqual(await list({ certificate: message.match(/certificate = "(.*)"/)[1] }), []);
    await assert.rejects(list({ certificate: undefined }), /not trusted/);
  });

  await t.step("serves two accounts at once, though ProFTPD wants each to reuse its own TLS session", async () => {
    using one = serverOf(ftp.server);
    using other = serverOf(ftp.server);
    for (const server of [one, other, one, other]) await server.write("/report", { bytes: Buffer.from("x") });
  });
});

Deno.test("a transfer that shows another certificate than its login gives and gets nothing", async () => {
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "ftps");
  const [own, other] = await Promise.all(["own", "other"].map((name) => makeSelfSigned(folder, name)));
  function listen({ certificateFile, keyFile }, serve) {
    const keys = { cert: Deno.readTextFileSync(certificateFile), key: Deno.readTextFileSync(keyFile) };
    const listener = stack.use(Deno.listenTls({ hostname: HOST, port: 0, ...keys }));
    // The client hangs up on what it does not trust.
    Array.fromAsync(listener, (peer) => void serve(peer, (text) => peer.write(Buffer.from(text))).catch(() => {}));
    return listener.addr.port;
  }
  const received = [];
  const dataPort = listen(other, async (peer, say) => {
    await say("forged");
    for await (const chunk of peer.readable) received.push(chunk);
  });
  const replies = { EPSV: `229 (|||${dataPort}|)`, RETR: "150 Go on", STOR: "150 Go on" };
  const port = listen(own, async (peer, say) => {
    await say("220 Hello\r\n");
    for await (const line of peer.readable) {
      await say(`${replies[Buffer.from(line).toString("ascii", 0, 4)] ?? "200 Yes"}\r\n`);
    }
  });
  const keys = { url: `ftps://user@${HOST}:${port}`, implicit_tls: true, certificate: own.fingerprint };
  using reader = serverOf(keys);
  await assert.rejects(reader.read("/a", 6, (chunk) => received.push(chunk)), /not the one in certificate/);
  using writer = serverOf(keys);
  await assert.rejects(writer.write("/a", { bytes: Buffer.from("wages") }), /not the one in certificate/);
  assert.deepEqual(received, []);
});

Deno.test("FTPS works where only TLS 1.3 is allowed, also after uploads have used up its tickets", async () => {
  await using ftp = await startProftpd("ftps", "TLSProtocol TLSv1.3");
  using server = serverOf(ftp.server);
  for (let index = 0; index < 8; index++) await server.write(`/${index}`, { bytes: Buffer.from("report") });
  assert.equal(String(await download(server, "/7")), "report");
});
