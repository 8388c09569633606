import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { SILENCE_MS } from "../../lib/servers/server.ts";
import { download, partnerIn, serverOf } from "../suites/contract.ts";
import { startProxy } from "../support/proxy.ts";
import { startMinio } from "../support/services/minio.ts";
import { startOpenssh } from "../support/services/openssh.ts";
import { until } from "./support/trial.ts";

const MEGABYTE = randomBytes(1_000_000);

async function overSftp(files, bytes, bytesPerSecond) {
  await using ssh = await startOpenssh();
  await using proxy = await startProxy(ssh.port, { bytesPerSecond });
  const names = Array.from({ length: files }, (_, index) => `/${index}`);
  for (const name of names) await partnerIn(ssh.root).upload(name, bytes);
  using server = serverOf({ ...ssh.server, url: ssh.url.replace(ssh.port, proxy.port) });
  const start = Date.now();
  for (const copy of await Promise.all(names.map((name) => download(server, name, bytes.length)))) {
    assert.ok(bytes.equals(copy));
  }
  assert.ok(Date.now() - start > SILENCE_MS);
  assert.equal((await ssh.log()).match(/Accepted publickey/g).length, 1);
}

async function overS3(fault) {
  await using minio = await startMinio();
  await using proxy = await startProxy(minio.port);
  const bucket = await minio.createBucket();
  await bucket.upload("file", MEGABYTE);
  using server = serverOf({ ...bucket.server, endpoint: bucket.server.endpoint.replace(minio.port, proxy.port) });
  const [copy] = await Promise.all([download(server, "/file", MEGABYTE.length), fault(proxy)]);
  assert.ok(MEGABYTE.equals(copy));
  assert.equal(proxy.connections(), 2);
}

// Side by side, since each mostly waits.
Deno.test("a slow link is not taken for a silent one, and a download from S3 survives a cut or a silence", async () => {
  await Promise.all([
    overSftp(12, MEGABYTE, 400_000),
    overSftp(1, MEGABYTE.subarray(0, 250_000), 8_000),
    overS3((proxy) => proxy.cutAfter(300_000)),
    overS3(async (proxy) => {
      await proxy.stallAfter(300_000);
      await until(() => proxy.connections() > 1);
      proxy.resume();
    }),
  ]);
});
