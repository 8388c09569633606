/** What the ledger remembers from one run to the next. The runs are in this process, on one database. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { approveCorrections, heldCorrections } from "../../lib/timesheets/approval.ts";
import { startDesk } from "../sources/support.ts";
import { day, everyoneOn, outboxRows, paid, sheet, strangers, timesheets } from "./support.ts";

let desk, hub;
Deno.test.beforeAll(async () => void ({ hub } = desk = await startDesk()));
Deno.test.afterAll(() => desk[Symbol.asyncDispose]());

const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
const configure = (count, keys) => desk.configure(timesheets(count, keys).timesheets, "timesheets");

async function startAfresh(count, keys) {
  rmSync(`${hub.folder}/outbox`, { recursive: true, force: true });
  await desk.sql`truncate filehub_timesheet_batches, filehub_timesheet_rows cascade`;
  desk.reset(timesheets(count, keys).timesheets, {}, "timesheets");
}

async function send(name, content) {
  hub.upload(`in/${name}`, content);
  return (await desk.poll()).files[0];
}

const withHours = (hours, count = 2) => sheet(count, day(0), [`CTR-001,${day(0)},${hours},SITE-A`]);
const resolutionOf = async (name) =>
  (await desk.sql`select resolution from filehub_arrivals where id = ${await desk.idOf(name)}`)[0].resolution;

test("a corrected file whose site codes lost their zeros in a spreadsheet pays nobody twice", async () => {
  await startAfresh(20);
  hub.upload("in/a.csv", sheet(20).replaceAll("SITE-A", "0042").replace("CTR-006", "CTR-999"), 20);
  hub.upload("in/b.csv", sheet(20).replaceAll("SITE-A", "42"), 10);
  assert.deepEqual(await desk.outcomes(), { "a.csv": "processed", "b.csv": "processed" });
  assert.deepEqual(paid(outboxRows(hub)), everyoneOn(20, [day(0)]));
  assert.equal(await resolutionOf("a.csv"), "Its rows were published from b.csv");
});

test("of two copies in one poll, the first is published", async () => {
  await startAfresh(5);
  hub.upload("in/a.csv", sheet(5), 20);
  hub.upload("in/b.csv", sheet(5), 10);
  hub.upload("in/c.csv", sheet(5, day(1)));
  assert.deepEqual(await desk.outcomes(), { "a.csv": "processed", "b.csv": "rejected", "c.csv": "processed" });
  assert.deepEqual(paid(outboxRows(hub)), everyoneOn(5, [day(0), day(1)]));
});

test("a folder that cannot be written is a failure, and the file stays", async () => {
  await startAfresh(5);
  hub.write("outbox", "a file in the folder's place");
  hub.upload("in/a.csv", sheet(5));
  const { exitCode, files } = await desk.poll();
  assert.deepEqual([exitCode, files.map(({ outcome }) => outcome), hub.list("in")], [1, ["failed"], ["a.csv"]]);
});

test("a file's problem closes when the last of its withheld rows is released", async () => {
  await startAfresh(4, { max_invalid_percent: 50 });
  await send("a.csv", sheet(4, day(0), strangers(2)));
  await send("next-day.csv", sheet(4, day(1)));
  await send("b.csv", sheet(4, day(0), strangers(1)));
  assert.equal(await resolutionOf("a.csv"), null);
  await send("c.csv", sheet(4));
  for (const name of ["a.csv", "b.csv"]) assert.equal(await resolutionOf(name), "Its rows were published from c.csv");
});

test("a corrected date, or the whole crew's corrected site, pays nobody twice", async () => {
  await startAfresh(2);
  await send("a.csv", sheet(2, day(1), [`CTR-001,${day(0)},8,SITE-A`]));
  assert.match((await send("date.csv", sheet(2, day(1)))).reason, /"2024-01-02" replaces the 8 hours of CTR-001/);
  await send("b.csv", sheet(2, day(5)));
  assert.match((await send("site.csv", sheet(2, day(5)).replaceAll("SITE-A", "B"))).reason, /"B" replaces/);
  assert.equal(outboxRows(hub).length, 4);
});

test("a withdrawal is remembered, so the first file cannot bring its row back", async () => {
  await startAfresh(2, { corrections: "publish" });
  const dated = (number) => sheet(2, day(1), [`CTR-001,${day(number)},8,SITE-A`]);
  await send("a.csv", dated(0));
  await send("b.csv", dated(1));
  const [{ reason }] = await desk.sql`select reason from filehub_arrivals where id = ${await desk.idOf("b.csv")}`;
  assert.equal(reason, "1 row published, 1 corrected, 1 withdrawn, 1 published before");
  assert.match((await send("a.csv", dated(0))).reason, /would undo a correction/);
  const withdrawal = { contractor_id: "CTR-001", date: day(0), hours_worked: 0, site_code: "SITE-A" };
  assert.deepEqual(outboxRows(hub)[2], { ...withdrawal, revision: 2, previous_hours: 8 });
});

test("an approval holds for that file's corrections, once", async () => {
  await startAfresh(2);
  await send("a.csv", withHours(8));
  async function approve(name) {
    assert(await approveCorrections(desk.sql, await desk.idOf(name)));
    await desk.retry(name);
    return (await desk.poll()).files[0].outcome;
  }
  await send("six.csv", withHours(6));
  await send("seven.csv", withHours(7));
  assert.match((await heldCorrections(desk.sql, await desk.idOf("six.csv")))[0], /"6" differs from the 8 hours/);
  assert.equal(await approve("seven.csv"), "processed");
  // What the operator was shown is no longer what it would change.
  assert.equal(await approve("six.csv"), "rejected");
  assert.match((await heldCorrections(desk.sql, await desk.idOf("six.csv")))[0], /from the 7 hours.*came after this/);
  assert.equal(await approve("six.csv"), "processed");
  assert.equal((await send("seven.csv", withHours(7))).outcome, "rejected");
  assert.deepEqual(outboxRows(hub).filter((row) => row.revision).map((row) => row.hours_worked), [7, 6]);
  assert.equal(await approveCorrections(desk.sql, await desk.idOf("a.csv")), false);
});

test("the report beside a vendor's file shows nothing of another vendor's, but the operator's reason does", async () => {
  await startAfresh(2);
  await send("private.csv", withHours(17.25));
  desk.configure({ other: timesheets(2).timesheets.timetrack }, "timesheets");
  assert.match((await send("b.csv", withHours(6))).reason, /17\.25 hours.*private\.csv/);
  assert.doesNotMatch(hub.download("quarantine/b.csv.error.txt"), /17\.25|private/);
});

test("a roster's query can only read, and one that fails or finds nobody blames no file", async () => {
  await desk.sql`create table crew as select 'CTR-00' || n as id from generate_series(1, 2) n`;
  await startAfresh(2);
  hub.upload("in/a.csv", sheet(2));
  await desk.sql`create function wipe() returns text language sql as 'delete from crew returning id'`;
  for (
    const query of ["select id from crew where false", "select nothing", "select wipe()", "commit; delete from crew"]
  ) {
    configure(2, { roster: { query } });
    const { exitCode, errors } = await desk.poll();
    assert.deepEqual([exitCode, hub.list("in")], [1, ["a.csv"]], query);
    assert.match(errors[0].reason, /^The roster's query failed/);
  }
  configure(2, { roster: { query: "select id, 1 as other from crew -- the active ones\n;" } });
  assert.deepEqual(await desk.outcomes(), { "a.csv": "processed" });
  assert.equal((await hub.preview(Object.keys(hub.settings.timesheets)[0], sheet(2))).rows.length, 2);
});

test("a zip is one publication, or none", async () => {
  await startAfresh(2, { pattern: ".*\\.zip" });
  async function zip(members) {
    const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
    for (const [name, text] of Object.entries(members)) await writer.add(name, new TextReader(text));
    return await writer.close();
  }
  const refused = await send("a.zip", await zip({ "mon.csv": sheet(2), "tue.csv": sheet(1, day(1)) }));
  assert.deepEqual([refused.reason, outboxRows(hub)], [
    'In "tue.csv": The file has 1 row, 2 expected (expected_count)',
    [],
  ]);
  await send("a.zip", await zip({ "mon.csv": sheet(2), "tue.csv": sheet(2, day(1)) }));
  assert.deepEqual(paid(outboxRows(hub)), everyoneOn(2, [day(0), day(1)]));
});
