/** Kills where files are left, deleted or on S3. Our own archive must end with each original exactly once. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import pMap from "p-map";
import { startMinio } from "../support/services/minio.ts";
import { killRepeatedly } from "./support/kills.ts";
import { startSite } from "./support/site.ts";
import { ended } from "./support/trial.ts";
import { assertSameLines, hash, Orders } from "./support/workloads.ts";

const isOrder = (name) => name.endsWith(".dat");

class ArchivedOrders extends Orders {
  originals = [];
  pending = [];

  /** The partner's files are in `bucket` if there is one. */
  constructor(place, { after, vault, bucket }) {
    super({ ...place, ...bucket && { server: bucket.server } });
    Object.assign(this, { vault, bucket });
    this.hub.configure({ servers: { ...this.hub.settings.servers, vault: vault.server } });
    this.configure({ after, archive: { server: "vault", path: "/orders" } });
  }

  put(name, content, _, age) {
    if (isOrder(name)) this.originals.push(hash(content));
    if (this.bucket) this.pending.push([`in/${name}`, content]);
    else this.hub.upload(`in/${name}`, content, age);
  }

  async add(count) {
    super.add(count);
    await pMap(this.pending.splice(0), (object) => this.bucket.upload(...object), { concurrency: 8 });
  }

  async untaken() {
    return this.uploads - (await this.vault.list("orders")).filter(isOrder).length;
  }

  async finish() {
    await ended(this.start(), [0]);
    assert.deepEqual((await ended(this.start(), [0])).json.files, []);
    const { after } = this.feed;
    // A kill can leave the empty object on which a deletion was being tried.
    const incoming = (await (this.bucket ?? this.hub).list("in")).filter((name) => !name.startsWith(".filehub-probe-"));
    assert.equal(
      incoming.length,
      after === "leave" ? 2 * this.uploads : 0,
      `in the incoming folder: ${incoming.slice(0, 5)}`,
    );
    const strays = (await this.vault.list("orders")).filter((name) => !/\.dat(\.error\.txt)?$/.test(name));
    assert.deepEqual(strays, []);
    assertSameLines(await hashesIn(this.vault, "orders"), this.originals, "our archive");
    if (after === "move") {
      const moved = [...await hashesIn(this.bucket, "processed"), ...await hashesIn(this.bucket, "errors")];
      assertSameLines(moved, this.originals, "the partner's archives");
    }
    assertSameLines(await this.delivered(), this.expected, "what was delivered");
    assert.deepEqual(readdirSync(this.hub.work), [], "work files");
  }
}

async function hashesIn(bucket, folder) {
  const hashOf = async (name) => hash(await bucket.download(`${folder}/${name}`));
  return await pMap((await bucket.list(folder)).filter(isOrder), hashOf, { concurrency: 8 });
}

Deno.test("SIGKILL with an archive of our own", async (t) => {
  await using site = await startSite();
  await using minio = await startMinio();
  for (const [source, after] of [["sftp", "leave"], ["sftp", "delete"], ["S3", "move"], ["S3", "delete"]]) {
    await t.step(`${after}, from ${source} to S3`, async () => {
      const [vault, bucket] = [await minio.createBucket(), source === "S3" ? await minio.createBucket() : undefined];
      await bucket?.keepVersions();
      await using orders = new ArchivedOrders(await site[bucket ? "folder" : source](), { after, vault, bucket });
      await killRepeatedly(orders, 30);
    });
  }
});
