import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { jobOfFeed, loadSettings } from "../../jobs/all.ts";
import { checkTransform } from "../../lib/transform/check.ts";
import { previewTransform } from "../../lib/transform/preview.ts";
import { fixture, Hub, projectPath } from "../support/hub.ts";
import { startReceiver } from "../support/receiver.ts";
import { crm, elementsIn, folders } from "./support.ts";
import { localUpload } from "../../lib/pipeline/upload.ts";

const SAMPLE = fixture("transform/crm-export.xml");
const IDS = [1, 2, 3, 4, 5, 6].map((number) => `C0000000${number}`);

const feed = (deliver, keys = {}) => ({ transform: { crm: { ...folders, ...crm, max_records: 2, deliver, ...keys } } });
const idsIn = (bodies) => elementsIn(bodies, "/leads/lead").map(({ attributes }) => attributes.id);
const numbers = (requests) => requests.map(({ part }) => part);
const leftOver = (hub) => readdirSync(hub.work).filter((name) => name.startsWith("filehub-"));

function hubFor(deliver, keys = {}, names = ["export.xml"]) {
  const hub = new Hub(feed(deliver, keys));
  for (const name of names) hub.upload(`in/${name}`, SAMPLE);
  return hub;
}

Deno.test("a file whose records the stylesheet all overlooks gets a report", async () => {
  using hub = hubFor({ folder: "outbox" }, {}, []);
  hub.upload("in/a.xml", SAMPLE.replace("<contacts>", '<contacts xmlns="urn:new">'));
  assert.deepEqual((await hub.job("transform")).outcomes, { "a.xml": "processed" });
  assert.match(hub.download("processed/a.xml.report.txt"), /the stylesheet made none/);
});

Deno.test("posts the parts in order, with their headers, and a malformed file posts nothing", async () => {
  await using receiver = await startReceiver();
  using hub = hubFor({ url: receiver.url, headers: { Authorization: "Bearer open-sesame" } }, {}, ["Zoë 100%.xml"]);
  hub.upload("in/cut.xml", SAMPLE.trim().slice(0, -1));
  const { code, outcomes, stderr } = await hub.job("transform");
  assert.deepEqual([code, outcomes], [0, { "Zoë 100%.xml": "processed", "cut.xml": "rejected" }]);
  assert.deepEqual(idsIn(receiver.requests.map(({ body }) => body)), IDS);
  assert.deepEqual(
    receiver.requests.map(({ headers }) =>
      ["x-filehub-part", "x-filehub-file", "content-type", "authorization"].map((name) => headers[name])
    ),
    [1, 2, 3].map((
      part,
    ) => [`${part}/3`, "Zo%C3%AB%20100%25.xml", "application/xml; charset=utf-8", "Bearer open-sesame"]),
  );
  assert.match(stderr, /"engine":"\w+","mode":"batches"/);
  assert.deepEqual(leftOver(hub), []);

  hub.upload("in/Zoë 100%.xml", SAMPLE);
  await hub.job("transform");
  assert.equal(new Set(receiver.requests.map(({ key }) => key)).size, 6);
});

Deno.test("retries a passing fault with the same key and bytes, obeying Retry-After", async () => {
  const answers = [503, 200, "hang up", 200, { status: 429, headers: { "Retry-After": "1" } }, {
    status: 307,
    headers: { Location: "/moved" },
  }];
  await using receiver = await startReceiver(() => answers.shift());
  using hub = hubFor({ url: receiver.url });
  assert.deepEqual((await hub.job("transform")).outcomes, { "export.xml": "processed" });
  assert.deepEqual(numbers(receiver.requests), [1, 1, 2, 2, 3, 3, 3]);
  assert.equal(new Set(receiver.requests.map(({ key, sha256 }) => key + sha256)).size, 3);
  assert.equal(receiver.requests.at(-1).path, "/moved");
});

Deno.test("each answer has its outcome, and the next run resumes at the first unacknowledged part", async () => {
  const statuses = [301, 302, 303, 400, 401, 403, 404, 413, 422, 429];
  await using receiver = await startReceiver(({ file, part }) =>
    part === 2
      ? {
        status: Number(file),
        headers: { Location: "/elsewhere", "Retry-After": "3600" },
        body: "bad lead, open-sesame",
      }
      : 200
  );
  using hub = hubFor({ url: receiver.url, headers: { Authorization: "Bearer open-sesame" } }, {}, statuses);
  const first = await hub.job("transform");
  const isRejected = (status) => [400, 413, 422].includes(status);
  assert.equal(first.code, 1);
  assert.deepEqual(
    first.outcomes,
    Object.fromEntries(statuses.map((status) => [status, isRejected(status) ? "rejected" : "failed"])),
  );
  assert.match(hub.download("errors/422.error.txt"), /422.*bad lead, \*\*\*.*1 of 3 parts/);
  assert.deepEqual(receiver.requests.map(({ path }) => path), Array(2 * statuses.length).fill("/leads"));

  receiver.requests.length = 0;
  receiver.respond = () => 204;
  assert.equal((await hub.job("transform")).code, 0);
  assert.deepEqual(numbers(receiver.requests), statuses.filter((status) => !isRejected(status)).flatMap(() => [2, 3]));
  assert.deepEqual(hub.list("in"), []);

  receiver.requests.length = 0;
  assert.equal((await hub.run("retry", "--feed", "crm", "422")).code, 0);
  assert.deepEqual((await hub.job("transform")).outcomes, { 422: "processed" });
  assert.deepEqual(numbers(receiver.requests), [2, 3]);
});

Deno.test("after a kill, the part in flight is repeated with its key, and the work files are cleared", async () => {
  await using receiver = await startReceiver();
  using hub = hubFor({ url: receiver.url });
  const { child, finished } = hub.start("transform");
  receiver.respond = ({ part }) => part === 2 ? (child.kill("SIGKILL"), "hang up") : 200;
  await finished;
  receiver.respond = () => 200;
  assert.deepEqual((await hub.job("transform")).outcomes, { "export.xml": "processed" });
  assert.deepEqual(numbers(receiver.requests), [1, 2, 2, 3]);
  assert.equal(receiver.requests[1].key, receiver.requests[2].key);
  assert.deepEqual(leftOver(hub), []);
});

Deno.test("stops when delivered parts would now differ, and starts over as its message says", async () => {
  await using receiver = await startReceiver(({ part }) => part === 2 ? 401 : 200);
  using hub = hubFor({ url: receiver.url });
  await hub.job("transform");
  receiver.requests.length = 0;
  receiver.respond = () => 200;
  const stylesheet = hub.write("changed.xsl", Deno.readTextFileSync(crm.stylesheet).replaceAll("consent", "optIn"));
  hub.configure(feed({ url: receiver.url }, { stylesheet }));
  const [{ outcome, reason }] = (await hub.job("transform")).files;
  assert.deepEqual([outcome, receiver.requests], ["failed", []]);

  hub.configure(feed({ url: receiver.url }, { stylesheet, start_over: Number(reason.match(/start_over = (\d+)/)[1]) }));
  assert.equal((await hub.job("transform")).code, 0);
  assert.deepEqual(numbers(receiver.requests), [1, 2, 3]);
});

Deno.test("with concurrency, parts are in flight together, and only the unacknowledged one is sent again", async () => {
  const allIn = Promise.withResolvers();
  await using receiver = await startReceiver(async ({ part }) => {
    if (receiver.requests.length === 3) allIn.resolve();
    await allIn.promise;
    return part === 1 && receiver.requests.length === 3 ? 403 : 200;
  });
  using hub = hubFor({ url: receiver.url, concurrency: 3 });
  assert.match((await hub.job("transform")).files[0].reason, /2 of 3 parts/);
  assert.equal((await hub.job("transform")).code, 0);
  assert.deepEqual(numbers(receiver.requests.slice(3)), [1]);
});

Deno.test("a silent service fails the file", async () => {
  await using receiver = await startReceiver(() => new Promise(() => {}));
  using hub = hubFor({ url: receiver.url, timeout: 1, retries: 0 });
  const { code, files } = await hub.job("transform");
  assert.deepEqual([code, files[0].outcome], [1, "failed"]);
  assert.match(files[0].reason, /no answer in 1 s/);
});

Deno.test("collects from a URL into a folder, and skips content that it has delivered", async () => {
  await using source = await startReceiver(({ headers }) =>
    headers["x-key"] === "k" ? { status: 200, body: SAMPLE } : 401
  );
  using hub = new Hub({
    servers: { web: { url: source.url, headers: { "X-Key": "k" } } },
    transform: { crm: { server: "web", path: "/export.xml", ...crm, max_records: 2, deliver: { folder: "out" } } },
  });
  for (let run = 0; run < 2; run++) assert.equal((await hub.job("transform")).code, 0);
  const parts = readdirSync(`${hub.folder}/out`).sort().map((name) =>
    Deno.readTextFileSync(`${hub.folder}/out/${name}`)
  );
  assert.deepEqual(idsIn(parts), IDS);
});

Deno.test("a broken stylesheet exits with 2 and leaves the file", async () => {
  using hub = hubFor({ folder: "out" }, { stylesheet: "broken.xsl" });
  hub.write("broken.xsl", Deno.readTextFileSync(crm.stylesheet).replace("concat(first,", "concat(first,,"));
  const { code, stderr } = await hub.job("transform");
  assert.deepEqual([code, hub.list("in")], [2, ["export.xml"]]);
  assert.match(stderr, /line 8/);
});

Deno.test("preview and the check deliver nothing", async () => {
  await using receiver = await startReceiver(() => 405);
  using hub = hubFor({ url: receiver.url });
  const settings = await loadSettings(`${hub.folder}/filehub.toml`);
  const keys = settings.feed("crm", jobOfFeed(settings, "crm").keys);
  const { mode, records, parts } = await previewTransform(
    settings,
    keys,
    localUpload(projectPath("fixtures/transform/crm-export.xml"), keys, settings),
  );
  assert.deepEqual([mode, records, parts], ["batches", 6, 3]);
  assert.match(await checkTransform(settings, keys), /compiles.*405/);
  assert.deepEqual(receiver.requests.map(({ method }) => method), ["OPTIONS"]);
});
