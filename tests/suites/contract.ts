/** What every kind of server must do, asked of the Server interface itself. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { openServer } from "../../lib/servers/open.ts";
import { isSameStamp } from "../../lib/servers/server.ts";
import { server as serverSchema } from "../../lib/settings/server.ts";

const ODD_NAMES = [
  "a b",
  "a%20b",
  "a+b",
  "[1] {x}",
  "$1 $& #?",
  "Müller é",
  "*",
  "-l 'x\"",
  "a&<b>",
  "type=File;",
  ".hidden",
];
const ALL = () => true;

/** The Server for these keys of a `[servers.NAME]`. */
export function serverOf(keys) {
  const server = openServer({ resolve: (path) => path }, "partners", v.parse(serverSchema, keys));
  return Object.assign(server, { [Symbol.dispose]: () => server.close() });
}

export async function download(server, path, size) {
  const chunks = [];
  await server.read(path, size ?? (await server.stat(path)).size, (chunk) => chunks.push(new Uint8Array(chunk)));
  return Buffer.concat(chunks);
}

/** A partner who writes straight into the server's folder on disk. Its files' times are not round. */
export function partnerIn(root, share = () => {}) {
  return {
    async upload(path, content = "") {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
      utimesSync(join(root, path), 1_700_000_017, 1_700_000_017);
      await share();
    },
    link: (path, target) => symlinkSync(target, join(root, path)),
  };
}

/** `partner` changes files by another way than `keys`. Only one with `link` has links and empty folders. */
export async function contractSuite(t, keys, partner) {
  using server = serverOf(keys);
  const base = `/${crypto.randomUUID()}`;
  const upload = (path, content) => partner.upload(`${base}/${path}`.slice(1), content);
  const at = (path) => `${base}/${path}`;
  const names = async (folder) => (await server.list(at(folder), ALL)).map(({ name }) => name).sort();

  await t.step("a listing gives kinds, and stamps that agree with stat", async () => {
    for (const name of ["a", "b", "c", "d", "e", "sub/deep"]) await upload(`list/${name}`, "12345");
    partner.link?.(at("list/link"), "a");
    const listing = await server.list(at("list"), ALL);
    const kinds = Object.fromEntries(listing.map(({ name, kind }) => [name, kind]));
    assert.deepEqual(kinds, {
      a: "file",
      b: "file",
      c: "file",
      d: "file",
      e: "file",
      sub: "folder",
      ...partner.link && { link: "link" },
    });
    for (const file of listing.filter(({ kind }) => kind === "file")) {
      assert.equal(file.size, 5);
      assert.ok(isSameStamp(await server.stat(at(`list/${file.name}`)), file), file.name);
    }
    await upload("list/a", "123456");
    assert.ok(!isSameStamp(await server.stat(at("list/a")), listing.find(({ name }) => name === "a")));
  });

  await t.step("what is missing has no stamp, and cannot be read or moved", async () => {
    assert.equal(await server.stat(at("list/missing")), undefined);
    assert.equal(await server.stat(at("no/such/folder")), undefined);
    for (let attempt = 0; attempt < 4; attempt++) {
      await assert.rejects(download(server, at("list/missing"), 5), /Server partners: cannot download/);
    }
    assert.equal(String(await download(server, at("list/b"))), "12345");
    await assert.rejects(server.rename(at("list/missing"), at("list/other")), /cannot move/);
    if (partner.link) await assert.rejects(names("nowhere"), /cannot list/);
    else assert.deepEqual(await names("nowhere"), []);
  });

  await t.step("files of every size come and go whole", async () => {
    const scratch = mkdtempSync(join(tmpdir(), "filehub-contract-"));
    using _ = { [Symbol.dispose]: () => rmSync(scratch, { recursive: true }) };
    await server.makeFolder(at("sizes/new/deep"));
    await server.makeFolder(at("sizes/new/deep"));
    for (const size of [0, 1, 250_000, 262_144, 1_000_000, 9_000_001]) {
      const bytes = randomBytes(size);
      writeFileSync(join(scratch, "file"), bytes);
      const path = at(`sizes/new/deep/${size}`);
      await server.write(path, size === 1 ? { bytes } : { path: join(scratch, "file") }, { durable: true });
      assert.ok(bytes.equals(await download(server, path)), `${size} bytes`);
    }
    await server.write(at("sizes/new/deep/250000"), { bytes: Buffer.from("shorter") });
    assert.equal(String(await download(server, at("sizes/new/deep/250000"))), "shorter");
  });

  await t.step("a read ends if the file has shrunk, or if the reader gives up", async () => {
    await upload("shrunk", Buffer.alloc(300_000));
    assert.equal((await download(server, at("shrunk"), 50_000_000)).length, 300_000);
    let chunks = 0;
    await assert.rejects(server.read(at("shrunk"), 300_000, () => assert.fail(`enough after ${++chunks}`)), /enough/);
    assert.equal(chunks, 1);
    assert.equal((await server.stat(at("shrunk"))).size, 300_000);
  });

  await t.step("odd names are listed, read, moved and removed as they are", async () => {
    for (const name of ODD_NAMES) await upload(`odd [x]/${name}`, name);
    assert.deepEqual(await names("odd [x]"), ODD_NAMES.toSorted());
    await server.makeFolder(at("moved"));
    for (const name of ODD_NAMES) {
      await server.rename(at(`odd [x]/${name}`), at(`moved/${name}`), { durable: true });
      assert.equal(await server.stat(at(`odd [x]/${name}`)), undefined);
      assert.equal(String(await download(server, at(`moved/${name}`))), name);
      await server.remove(at(`moved/${name}`));
    }
    assert.deepEqual([await names("odd [x]"), await names("moved")], [[], []]);
  });

  await t.step("150 files at once", async () => {
    const many = Array.from({ length: 150 }, (_, index) => `file-${index}`);
    await server.makeFolder(at("many"));
    await Promise.all(many.map((name) => server.write(at(`many/${name}`), { bytes: Buffer.from(name) })));
    const contents = await Promise.all(many.map((name) => download(server, at(`many/${name}`), name.length)));
    assert.deepEqual(contents.map(String), many);
    assert.deepEqual(await names("many"), many.toSorted());
  });
}
