import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { fixture, Hub } from "../support/hub.ts";
import { startReceiver } from "../support/receiver.ts";
import { makeCertificates } from "../support/services/certificates.ts";
import { startOpenssh } from "../support/services/openssh.ts";
import { startPostgres } from "../support/services/postgres.ts";
import { SIDE_FILES, STYLESHEETS } from "../transform/stylesheets.ts";
import { CONTACTS, crm, crmExport, elementsAt, elementsIn, folders, partsOf } from "../transform/support.ts";

function xsltproc(stylesheet, input, params = {}) {
  // A parameter with both kinds of quote has to be written as an expression.
  const args = Object.entries(params).flatMap((
    [name, text],
  ) => ["--param", name, `concat('${text.replaceAll("'", `', "'", '`)}', '')`]);
  const bytes = execFileSync("xsltproc", [...args, stylesheet, "-"], { input, maxBuffer: Infinity });
  return bytes.toString(bytes.includes('encoding="ISO-8859-1"') ? "latin1" : "utf8");
}

Deno.test("the records delivered are those of xsltproc on the whole document", async (test) => {
  await using receiver = await startReceiver();
  using hub = new Hub();
  const input = await crmExport(1_000_000);
  const transform = {};
  for (const [path, content] of Object.entries(SIDE_FILES)) hub.write(path, content);
  for (const [name, { text, split, params }] of Object.entries(STYLESHEETS)) {
    const stylesheet = hub.write(`${name}.xsl`, text);
    const deliver = { url: receiver.url };
    transform[name] = {
      ...folders,
      path: `/${name}`,
      stylesheet,
      params,
      records: CONTACTS,
      split,
      max_records: 500,
      deliver,
    };
    hub.upload(`${name}/${name}`, input);
  }
  hub.configure({ transform });
  const { code, stderr } = await hub.job("transform");
  assert.equal(code, 0, stderr);

  for (const [name, { split, params, obstacle }] of Object.entries(STYLESHEETS)) {
    await test.step(name, () => {
      const expected = elementsAt(xsltproc(transform[name].stylesheet, input, params), split);
      assert.ok(expected.length > 0);
      assert.deepEqual(
        elementsIn(receiver.requests.filter(({ file }) => file === name).map(({ body }) => body), split),
        expected,
      );
      assert.match(
        stderr,
        new RegExp(`"feed":"${name}".*"engine":"libxslt","mode":"${obstacle ? "whole" : "batches"}"`),
      );
    });
  }
});

Deno.test("a gzipped file goes from SFTP to the service, and a second machine resumes it", async () => {
  await using postgres = await startPostgres();
  await using sftp = await startOpenssh();
  await using receiver = await startReceiver(({ part }) => part === 3 ? 401 : 200);
  const settings = {
    database: await postgres.createDatabase(),
    servers: { partners: { url: sftp.url, password: sftp.password, host_key: sftp.hostKeys.ed25519 } },
    transform: { crm: { ...folders, ...crm, max_bytes: 500_000, deliver: { url: receiver.url } } },
  };
  using first = new Hub(settings, sftp.root);
  using second = new Hub(settings, sftp.root);
  const input = await crmExport(4_000_000);
  first.upload("in/export.xml.gz", gzipSync(input));
  assert.deepEqual((await first.job("transform")).outcomes, { "export.xml.gz": "failed" });
  receiver.respond = () => 200;
  assert.deepEqual((await second.job("transform")).outcomes, { "export.xml.gz": "processed" });
  assert.deepEqual(
    elementsIn(receiver.accepted().map(({ body }) => body), crm.split),
    elementsAt(xsltproc(crm.stylesheet, input), crm.split),
  );
});

Deno.test("where libxslt cannot be loaded, SaxonJS gives xsltproc's records and bad XML is still rejected", async () => {
  await using receiver = await startReceiver();
  using hub = new Hub({ transform: { crm: { ...folders, ...crm, deliver: { url: receiver.url } } } });
  hub.env = { LD_LIBRARY_PATH: dirname(hub.write("libraries/libexslt.so.0", "not a library")) };
  const input = await crmExport(500_000);
  hub.upload("in/good.xml", input);
  hub.upload("in/bad.xml", input.replace("&amp;", "&nbsp;"));
  const { outcomes, stderr } = await hub.job("transform");
  assert.deepEqual(outcomes, { "good.xml": "processed", "bad.xml": "rejected" });
  assert.match(stderr, /"engine":"SaxonJS","mode":"batches"/);
  assert.deepEqual(
    elementsAt(receiver.requests[0].body, crm.split),
    elementsAt(xsltproc(crm.stylesheet, input), crm.split),
  );
});

Deno.test("posts over HTTPS only to a trusted service, and hears a 413 that comes before the body is read", async () => {
  using hub = new Hub();
  const { caFile, certificateFile, keyFile } = await makeCertificates(hub.folder);
  const tls = { cert: Deno.readTextFileSync(certificateFile), key: Deno.readTextFileSync(keyFile) };
  await using service = Deno.serve(
    { hostname: "127.0.0.1", port: 0, ...tls, onListen() {} },
    async (request) =>
      Number(request.headers.get("content-length")) > 1_000_000
        ? new Response("too large", { status: 413 })
        : new Response(String((await request.bytes()).length)),
  );
  const deliver = { url: `https://127.0.0.1:${service.addr.port}/`, retries: 0 };
  hub.configure({ transform: { crm: { ...folders, split: CONTACTS, deliver } } });
  hub.upload("in/small.xml", fixture("transform/crm-export.xml"), 60);
  hub.upload("in/large.xml", await crmExport(4_500_000));
  assert.deepEqual((await hub.job("transform")).outcomes, { "small.xml": "failed", "large.xml": "waiting" });
  hub.env = { DENO_CERT: caFile };
  const { outcomes, stderr } = await hub.job("transform");
  assert.deepEqual(outcomes, { "small.xml": "processed", "large.xml": "rejected" }, stderr);
});

for (const name of ["bmecat-1.01", "google-base", "oai-pmh-trailer"]) {
  Deno.test(`the public feed ${name} splits into its records, each with the header, and the trailer once`, async () => {
    const folder = Deno.env.get("FILEHUB_PUBLIC_FILES");
    assert.ok(folder, "Set FILEHUB_PUBLIC_FILES to the folder of public sample files");
    const input = Deno.readTextFileSync(`${folder}/feeds/${name}.xml`);
    const expected = JSON.parse(Deno.readTextFileSync(`${folder}/feeds/${name}.expected.json`));
    const split = expected.record_path;
    const { parts } = await partsOf(input, { split, max_records: 1 });
    assert.equal(parts.length, expected.record_count);
    assert.deepEqual(elementsIn(parts, split), elementsAt(input, split));

    const beside = (names) =>
      names.flatMap((name) => [split.replace(/[^/]+$/, name), `/${split.split("/")[1]}/${name}`]);
    const [before, after] = [expected.elements_before, expected.elements_after].map(beside);
    for (const part of parts) assert.deepEqual(elementsAt(part, ...before), elementsAt(input, ...before));
    assert.deepEqual(elementsIn(parts, ...after), elementsAt(input, ...after));
  });
}
