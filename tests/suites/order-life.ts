/** An order's life, on either database. */
import assert from "node:assert/strict";
import { BlobWriter, TextReader, ZipWriter } from "@zip.js/zip.js";
import { intake } from "../../jobs/intake-poll.ts";
import { acceptChanges, holdsChanges } from "../../lib/orders/accept.ts";
import { replayFile } from "../../lib/orders/replay.ts";
import { retryFile } from "../../lib/pipeline/retry.ts";
import { csvOf, mapperWith, row } from "../support/order-desk.ts";

async function zipOf(members) {
  const zip = new ZipWriter(new BlobWriter(), { useWebWorkers: false });
  for (const [name, rows] of Object.entries(members)) await zip.add(name, new TextReader(csvOf(rows)));
  return await (await zip.close()).bytes();
}

export async function orderLifeSuite(t, hub, desk) {
  const { database, send, book } = desk;
  const { sql } = database;
  const second = { line: 2, sku: "B" };
  const change = (id, more) => ({ id, action: "change", ...more });
  const accept = async ({ id }) => (await acceptChanges(desk.settings, database, id), desk.run());

  await t.step("an order that is sent again is skipped by its values, and the file's new ones are stored", async () => {
    await send("a1.csv", [row("A1", 1), row("A1", 3, second)]);
    const stored = () => sql`select xmin::text, * from orders where order_id = 'A1'`.then((rows) => [...rows]);
    const before = await stored();
    const again = await send("a2.csv", [row("A1", "3.0", second), row("A2"), row("A1", 1, { price: "2.000" })]);
    assert.deepEqual([again.reason, again.report], ["2 orders, 3 lines (1 new, 1 unchanged)", null]);
    assert.deepEqual(await stored(), before);
    assert.deepEqual(await book("A"), ["A1 v1 open 8.00: 1 A, 3 B", "A2 v1 open 2.00: 1 A"]);
  });

  await t.step("an order from before there were line ids and units is compared without them", async () => {
    await sql`
      with added as (
        insert into orders (order_id, supplier_code, order_date, order_total, currency)
        values ('OLD', 'ACME', '2026-06-23', 2.00, 'USD') returning id
      )
      insert into order_lines select id, 1, 'A', null, 1, 2.00, 2.00 from added`;
    assert.match((await send("old.csv", [row("OLD", 1, { unit: "KG", to: "Dock 4" })])).reason, /1 unchanged/);
    assert.equal((await send("old2.csv", [row("OLD", 2, { unit: "KG" })])).outcome, "rejected");
    await send("old3.csv", [row("OLD", 1, { action: "replace", shipping: 5 })]);
    assert.match((await send("old4.csv", [row("OLD", 1, { unit: "KG" })])).reason, /1 unchanged/);
    assert.deepEqual(await book("OLD"), ["OLD v2 open 7.00: 1 A"]);
  });

  await t.step("an original that comes again after its change is stale, and undoes nothing", async () => {
    await desk.configure({ on_changed: "replace" });
    const originals = [row("S1"), row("S2"), row("S3")];
    const replacement = (id, qty) => row(id, qty, { action: "replace" });
    desk.upload("s1.csv", originals);
    await send("s2.csv", [change("S1", { line: 1, qty: 2 }), replacement("S2", 2), replacement("S3", 2)]);
    const delayed = await send("s3.csv", [replacement("S2", 3), replacement("S4", 1)]);
    desk.upload("s4.csv", [{ id: "S3", action: "cancel" }]);
    const stale = await send("s5.csv", [...originals, replacement("S5", 1)]);
    await accept(stale);
    assert.match((await desk.file("s5.csv")).reason, /1 new, 3 unchanged/);
    await accept(delayed);
    await replayFile(desk.settings, database, (await desk.file("s5.csv")).id);
    assert.deepEqual((await book("S")).slice(0, 3), [
      "S1 v2 open 4.00: 2 A",
      "S2 v3 open 6.00: 3 A",
      "S3 v3 cancelled 4.00: 2 A",
    ]);
    await desk.configure();
  });

  await t.step(
    "a changed order rejects its file with the difference, until an operator accepts that file",
    async () => {
      await send("b1.csv", [row("B1", 1), row("B1", 3, second)]);
      const held = await send("b2.csv", [
        row("B2"),
        row("B1", 99, { to: "Dock 4" }),
        row("B1", 5, { line: 3, sku: "C" }),
      ]);
      assert.deepEqual(held.report.split("\n").slice(2, -2), [
        'line 3: order "B1" is already stored, with other values',
        '  order line 1, "A": quantity from 1 to 99, total from 2.00 to 198.00',
        '  order line 2, "B": removed, quantity 3 at 2.00',
        '  order line 3, "C": added, quantity 5 at 2.00',
        "  total from 8.00 to 208.00",
        '  shipTo from none to "Dock 4"',
        "",
        'Held with this file, 1 new order: "B2"',
      ]);
      assert.deepEqual(await book("B"), ["B1 v1 open 8.00: 1 A, 3 B"]);

      const { code, stderr } = await hub.run("retry", "--feed", "acme", "--accept-changes", "b2.csv");
      assert.equal(code, 0, stderr);
      await desk.run();
      assert.deepEqual(await book("B"), ["B1 v2 open 208.00: 99 A, 5 C", "B2 v1 open 2.00: 1 A"]);
      const versions = await sql`
      select h.version, h.order_total, name,
        (select count(*)::int from order_line_history l where (l.order_id, l.version) = (h.order_id, h.version))
      from order_history h join orders o on o.id = h.order_id join filehub_arrivals a on a.id = h.arrival_id
      where o.order_id = 'B1' order by 1`.values();
      assert.deepEqual([...versions], [[1, "8.00", "b1.csv", 2], [2, "208.00", "b2.csv", 2]]);
    },
  );

  await t.step("an acceptance covers neither other content nor a faulty file", async () => {
    const held = await send("b3.csv", [row("B2", 7)]);
    hub.upload("errors/b3.csv", csvOf([row("B2", 8)]));
    assert.equal((await accept(held))["b3.csv"].outcome, "rejected");
    const faulty = await send("b4.csv", [row("B2", "many")]);
    await assert.rejects(accept(faulty), /not rejected for a change/);
  });

  await t.step("an older file never overwrites a newer one, even one that only repeated the order", async () => {
    await send("c1.csv", [row("C1", 1)]);
    const older = await send("c2.csv", [row("C1", 2), row("C2")]);
    await send("c3.csv", [row("C1", 1)]);
    await accept(older);
    assert.deepEqual(await book("C"), ["C1 v1 open 2.00: 1 A", "C2 v1 open 2.00: 1 A"]);
    assert.match((await desk.file("c2.csv")).report, /order "C1" is left as it is, since a newer file/);
  });

  await t.step("a cancellation needs no lines, and nothing but an operator revives the order", async () => {
    await desk.configure({ on_changed: "replace" });
    const early = await send("d0.csv", [{ id: "D1", action: "cancel" }]);
    assert.deepEqual([early.outcome, early.reason], [
      "rejected",
      'line 2: order "D1" is not stored, so it cannot be cancelled',
    ]);
    await send("d1.csv", [row("D1", 1)]);
    await retryFile(desk.settings, database, early.id);
    await desk.run();
    assert.match((await send("d2.csv", [row("D1", 1)])).reason, /1 unchanged/);
    const other = await send("d3.csv", [row("D1", 5)]);
    assert.match(other.reason, /has been cancelled/);
    assert.deepEqual(await book("D"), ["D1 v2 cancelled 2.00: 1 A"]);
    await accept(other);
    const mixed = await send("d4.csv", [{ id: "D9", action: "cancel" }, row("D2"), row("D3", 1, { action: "skip" })]);
    assert.match(mixed.report, /order "D9" is not stored/);
    assert.deepEqual(await book("D"), ["D1 v3 open 10.00: 5 A", "D2 v1 open 2.00: 1 A"]);
    await desk.configure();
  });

  await t.step("a change holds only the changed lines, and one that is not certain is refused", async () => {
    await send("e1.csv", [
      row("E1", 1, { shipping: "-0.50", unit: "EA" }),
      row("E1", 3, second),
      row("E1", 4, { line: 3, sku: "C" }),
    ]);
    const changes = [
      change("E1", { line: 1, qty: 10 }),
      change("E1", { line: 2, lineAction: "delete" }),
      change("E1", { line: 3, lineAction: "keep", qty: 77 }),
      change("E1", { line: 4, lineAction: "add", sku: "D", qty: 1, price: 0.255 }),
    ];
    await send("e2.csv", changes);
    assert.match((await send("e3.csv", changes)).reason, /1 unchanged/);
    const refusals = [
      [{ line: 9, qty: 1 }, /its line "9" is not there/],
      [{ line: 1, lineAction: "add", sku: "X", qty: 1, price: 1 }, /is there already/],
      [{ line: 1, lineAction: "delete", sku: "X" }, /is for "A", not "X"/],
      [{ line: 1, unit: "BOX" }, /another product or unit, but no price/],
      [{ line: 1, unit: "BOX", price: 24 }, /another unit, but no quantity/],
      [{ qty: 1 }, /a changed line needs its id/],
    ];
    for (const [index, [line]] of refusals.entries()) desk.upload(`e4-${index}.csv`, [change("E1", line)]);
    await desk.run();
    for (const [index, [, reason]] of refusals.entries()) {
      const { report } = await desk.file(`e4-${index}.csv`);
      assert.match(report, reason);
      assert.equal(holdsChanges(report), false);
    }
    assert.deepEqual(await book("E"), ["E1 v2 open 27.76: 10 A, 4 C, 1 D"]);
  });

  await t.step("a change waits for an earlier file that another worker holds", async () => {
    const [taken, release] = [Promise.withResolvers(), Promise.withResolvers()];
    async function open(run, feed) {
      const handler = await intake.open(run, feed);
      return { deliver: (file) => (taken.resolve(), release.promise.then(() => handler.deliver(file))) };
    }
    desk.upload("f1.csv", [row("F1")]);
    const slow = desk.run({ ...intake, open });
    await taken.promise;
    const { outcome, reason } = await send("f2.csv", [change("F1", { line: 1, qty: 6 })]).finally(release.resolve);
    await slow;
    assert.deepEqual([outcome, reason], ["waiting", "It waits for an earlier file: f1.csv"]);
    await desk.run();
    assert.deepEqual(await book("F"), ["F1 v2 open 12.00: 6 A"]);
  });

  await t.step("what is unknown is null, and an event holds what preview prints", async () => {
    const rows = [row("G1", 2, { price: "?", unit: "KG", shipping: 5, to: "Dock 4" }), row("G1", 1, second)];
    await send("g1.csv", rows);
    assert.deepEqual(await book("G"), ["G1 v1 open ?: 2 A, 1 B"]);
    const [{ data }] = await sql`select data from filehub_events(0, 1000) where data ->> 'orderId' = 'G1'`;
    const { orders: [order] } = await hub.preview("acme", csvOf(rows), "g1.csv");
    assert.deepEqual(data, { ...order, version: 1, status: "open" });
    assert.match((await send("g2.csv", [row("G2", 1, { price: "" })])).reason, /unitPrice: is empty/);
  });

  await t.step(
    "an order that lost a row is incomplete, and a good version replaces it, but not the reverse",
    async () => {
      await desk.configure({ skip_bad_rows: true });
      const bad = [
        row("I1", "1OOO", second),
        row("I1"),
        row("I2"),
        row("I3"),
        row("I3", "1,5", { ...second, to: "Dock" }),
      ];
      await send("i1.csv", bad);
      assert.deepEqual(await book("I"), [
        "I1 v1 incomplete 2.00: 1 A",
        "I2 v1 open 2.00: 1 A",
        "I3 v1 incomplete 2.00: 1 A",
      ]);
      await send("i2.csv", [row("I1", 500, second), row("I1")]);
      assert.match((await send("i3.csv", bad)).reason, /3 unchanged/);
      const worse = await send("i4.csv", [
        row("I1", "x", { ...second, action: "replace" }),
        row("I1", 4, { action: "replace" }),
      ]);
      assert.match(worse.reason, /is stored whole/);
      assert.deepEqual(await book("I1"), ["I1 v2 open 1002.00: 500 B, 1 A"]);
      desk.upload("i5.csv", [change("I3", { line: 1, qty: 9 })]);
      assert.match((await send("i6.csv", [row("I3"), row("I3", 1, second)])).reason, /has had a change/);
      await desk.configure();
    },
  );

  await t.step("a zip's members are stored all or none, in their order, and reports name the member", async () => {
    const members = { "1.csv": [row("Z1")], "2.csv": [change("Z1", { line: 1, qty: 3 })] };
    const rejected = await send("z1.zip", await zipOf({ ...members, "3.csv": [row("A2", 9)] }));
    assert.match(rejected.report, /3\.csv[^]*order "A2" is already stored[^]*new order: "Z1"/);
    assert.deepEqual(await book("Z"), []);
    const stored = await send("z2.zip", await zipOf({ ...members, "3.csv": [{ id: "Z9", action: "cancel" }] }));
    assert.match(stored.report, /"3\.csv", line 2: order "Z9"/);
    assert.deepEqual(await book("Z"), ["Z1 v2 open 6.00: 3 A"]);
  });

  await t.step("long, scattered orders are compared, shortened and lengthened as a whole", async () => {
    const rows = (count, last = 1) =>
      Array.from(
        { length: count },
        (_, n) => row(`L${n % 2}`, n === count - 1 ? last : 1, { line: n, action: "replace" }),
      );
    await send("l0.csv", [row("L0"), row("L1")]);
    for (const [index, file] of [rows(4400), rows(4400), rows(4200, 9)].entries()) {
      await send(`l${index + 1}.csv`, file);
    }
    assert.match((await desk.file("l2.csv")).reason, /\(2 unchanged\)/);
    const stored = await sql`
      select version, order_total, (select sum(line_total) from order_lines where order_id = orders.id)
      from orders where order_id like 'L_' order by order_id`.values();
    assert.deepEqual([...stored], [[3, "4200.00", "4200.00"], [3, "4216.00", "4216.00"]]);
  });

  await t.step("a replay shows, and then makes, what today's mapper reads otherwise", async () => {
    const { id } = await send("r1.csv", [row("R1", 2), row("R2", 2), row("R3", 2), row("R4", 2)]);
    await send("r2.csv", [row("R2", 5, { action: "replace" }), { id: "R3", action: "cancel" }]);
    const stale = await send("r3.csv", [row("R3", 2)]);
    const before = await book("R");
    await desk.configure({
      mapper: mapperWith('quantity: (row) => row.text("qty") * 12,').replace('quantity: "qty",', "")
        .replace('orderId: "id"', 'orderId: (row) => row.text("id").replace("R4", "R5")'),
    });
    const dry = await hub.run("replay", "--feed", "acme", "--dry-run", "r1.csv");
    assert.match(
      dry.stdout,
      /\(1 new, 1 changed, 2 outdated\)[^]*quantity from 2 to 24[^]*no longer finds.*"R4"/,
      dry.stderr,
    );
    assert.deepEqual(await book("R"), before);
    for (const file of [id, stale.id]) await replayFile(desk.settings, database, file);
    assert.deepEqual(await book("R"), ["R1 v2 open 48.00: 24 A", ...before.slice(1), "R5 v1 open 48.00: 24 A"]);
    assert.match((await replayFile(desk.settings, database, id)).summary, /\(2 unchanged, 2 outdated\)/);
    await desk.configure();
  });

  await t.step("a trigger that rewrites order numbers gets no new order rejected, and no repeat stored", async () => {
    await sql.unsafe(`
      create function prefixed() returns trigger language plpgsql as $$
        begin new.order_id := 'T-' || new.order_id; return new; end $$;
      create trigger prefixed before insert on orders for each row execute function prefixed()`);
    const rows = [row("1", 1), row("2", 2), row("1", 3, second)];
    assert.equal((await send("t1.csv", rows)).reason, "2 orders, 3 lines");
    assert.match((await send("t2.csv", [row("3", 3), ...rows])).reason, /1 new, 2 unchanged/);
    assert.deepEqual(await book("T"), ["T-1 v1 open 8.00: 1 A, 3 B", "T-2 v1 open 4.00: 2 A", "T-3 v1 open 6.00: 3 A"]);
    await sql`drop trigger prefixed on orders`;
  });

  assert.deepEqual([...await sql`select from filehub_proposed_lines`], []);
}
