import assert from "node:assert/strict";
import { join } from "node:path";
import { openDatabase } from "../../lib/database/database.ts";
import { fixture, greenfield, harbor, Hub } from "../support/hub.ts";
import { GREENFIELD_CSV, HARBOR_XML } from "../support/orders.ts";
import { orderSql, readMail, startSmtp, summaryTo } from "../summary/support.ts";

Deno.test("the daily summary", async (t) => {
  await using smtp = await startSmtp();
  using hub = new Hub({ intake: { greenfield, harbor }, ...summaryTo({ url: smtp.url }) });
  // Hosting the embedded database here spares each command its start.
  await using database = await openDatabase(join(hub.folder, "db"));
  const store = (...statements) => database.sql.unsafe(statements.join(""));

  async function send(date, ...flags) {
    const { code, stderr } = await hub.job("summary", "--date", date, ...flags);
    assert.equal(code, 0, stderr);
    assert.equal(smtp.mails.length, 1);
    return smtp.mails.pop();
  }

  await t.step("reports the day's orders, with no sum across currencies, and a rejected file", async () => {
    hub.upload("in/GF_10231.csv", GREENFIELD_CSV);
    hub.upload("in/HS_55012.xml", HARBOR_XML);
    hub.upload("in/GF_99999.csv", fixture("orders/GF_99999.csv"));
    await hub.job("intake");
    await store(orderSql("HS-2", "2026-06-23", "1000.50", "EUR", "HARBOR"), orderSql("AHEAD", "2026-06-25"));
    const mail = await send("2026-06-23");
    assert.equal(mail.subject, "Daily summary for 2026-06-23: 3 orders, 1 to look at");
    assert.deepEqual(mail.orders.map((row) => Object.values(row).join()), [
      "GF-10231,GREENFIELD,2026-06-23,582.00,USD,no",
      "HS-2,HARBOR,2026-06-23,1000.50,EUR,no",
      "HS-55012,HARBOR,2026-06-23,880.00,USD,no",
    ]);
    assert.match(mail.text, /3 orders\n1,000.50 EUR\n1,462.00 USD\n/);
    assert.match(mail.text, /HARBOR +1 +1,000.50 EUR\nHARBOR +1 +880.00 USD/);
    for (const body of [mail.text, mail.html]) assert.match(body, /GF-10231[^]*582.00 USD[^]*GF_99999.csv[^]*order_id/);
  });

  await t.step("one that was sent ahead of its day does not stand for that day's", async () => {
    await send("2001-01-02");
    await store("update filehub_summaries set sent_at = '2001-01-01T12:00Z' where day = '2001-01-02'");
    await send("2001-01-02");
  });

  await t.step("goes once, and again under a new id with --force", async () => {
    assert.equal((await hub.job("summary", "--date", "2026-06-23")).code, 0);
    assert.equal(smtp.mails.length, 0);
    const [second, third] = [await send("2026-06-23", "--force"), await send("2026-06-23", "--force")];
    assert.equal(third.subject, "Daily summary for 2026-06-23: 3 orders, 1 to look at");
    assert.notEqual(second.messageId, third.messageId);
  });

  await t.step("shows a late order once, and an early one on its day or after", async () => {
    await store(orderSql("LATE", "2026-06-23"));
    const next = await send("2026-06-24");
    assert.equal(next.subject, "Daily summary for 2026-06-24: 0 orders, 1 late arrival");
    assert.match(next.text, /LATE ARRIVALS[^]*LATE +ACME +2026-06-23 +10.00 USD/);
    assert.deepEqual((await send("2026-06-24", "--force")).ids, ["LATE late"]);
    assert.deepEqual((await send("2026-06-26")).ids, ["AHEAD late"]);
    assert.equal((await send("2026-06-27")).subject, "Daily summary for 2026-06-27: 0 orders");
  });

  await t.step("goes once when jobs race", async () => {
    const results = await Promise.all([1, 2, 3].map(() => hub.job("summary", "--date", "2026-06-28")));
    assert.deepEqual(results.map(({ code }) => code), [0, 0, 0]);
    assert.equal(smtp.mails.splice(0).length, 1);
  });

  await t.step("keeps an order that is stored while the mail is on its way", async () => {
    smtp.beforeAnswer = () => store(orderSql("MEANWHILE", "2026-06-29"));
    assert.deepEqual((await send("2026-06-29")).ids, []);
    smtp.beforeAnswer = () => {};
    assert.deepEqual((await send("2026-06-30")).ids, ["MEANWHILE late"]);
  });

  await t.step("repeats a mail with the same id after a crash", async () => {
    await store(orderSql("CRASH", "2026-07-01"));
    const { child, finished } = hub.start("summary", "--date", "2026-07-01");
    smtp.beforeAnswer = () => (child.kill("SIGKILL"), finished);
    await finished;
    smtp.beforeAnswer = () => {};
    const first = smtp.mails.pop();
    const repeat = await send("2026-07-01");
    assert.deepEqual([repeat.messageId, repeat.ids], [first.messageId, ["CRASH"]]);
  });

  await t.step("reports a refused recipient, and later sends to that one alone", async () => {
    hub.configure(summaryTo({ url: smtp.url }, ["Buyer <buyer@example.com>", "gone@EXAMPLE.com", "BUYER@example.com"]));
    smtp.refused.add("gone@example.com");
    for (const expected of [[["buyer@example.com"]], []]) {
      const { code, json } = await hub.job("summary", "--date", "2026-07-02");
      assert.equal(code, 1);
      assert.match(json.errors[0].reason, /gone@example.com was refused: 550 No such mailbox/i);
      assert.deepEqual(
        smtp.mails.splice(0).map(({ recipients }) => recipients.map((to) => to.toLowerCase())),
        expected,
      );
    }
    smtp.refused.clear();
    await store(orderSql("BETWEEN", "2026-07-02"));
    const caughtUp = await send("2026-07-02");
    assert.deepEqual([caughtUp.recipients, caughtUp.ids], [["gone@example.com"], []]);
    assert.deepEqual((await send("2026-07-03")).ids, ["BETWEEN late"]);
  });

  await t.step("keeps partners' text as text", async () => {
    const markup = '<img src=x onerror="alert(1)">\r\nBcc: x@example.com';
    await store(orderSql(markup, "2026-07-04"), orderSql("=1+1", "2026-07-04", "-5.00", "EUR", "@Müller"));
    const mail = await send("2026-07-04");
    assert.doesNotMatch(mail.html, /<img/);
    assert.match(mail.html, /&lt;img src=x/);
    assert.equal(mail.bcc, undefined);
    assert.deepEqual(mail.orders.map(({ order_id, supplier, total }) => [order_id, supplier, total]).sort(), [
      ["'=1+1", "'@Müller", "-5.00"],
      [markup, "ACME", "10.00"],
    ]);
  });

  await t.step("lists left-out rows, waiting files, and feeds that are late or failing", async () => {
    hub.configure({
      intake: {
        greenfield: { ...greenfield, skip_bad_rows: true },
        harbor: { ...harbor, marker: "HS_$1.ok" },
        silent: { ...greenfield, path: "/nowhere", expect: "0 9 * * *" },
      },
    });
    hub.upload("in/GF_2.csv", `${GREENFIELD_CSV.replaceAll("10231", "2")}GF-2,2026-06-23,KIW-1,Kiwis,many,1.00\n`);
    hub.upload("in/HS_2.xml", HARBOR_XML);
    await hub.job("intake");
    hub.configure({ notify: { erp: { on: ["order.stored"], deliver: { folder: "events" } } } });
    await store(`insert into filehub_notifiers (name, position, failures, error, is_down, retry_at)
      values ('erp', 0, 1, 'It answered 503', true, now() + interval '1 day')`);
    const { text } = await send("2026-07-05");
    assert.match(text, /Failing: sending events to erp\n +It answered 503/);
    assert.match(text, /Late: silent\n +No file has come for \S+ 09:00/);
    assert.match(text, /Failing: silent\n.*nowhere/);
    assert.match(text, /Rows missing: GF_2.csv \(greenfield\)[^]*line 5.*"many"/);
    assert.match(text, /Waiting: HS_2.xml \(harbor\)\n.*HS_2.ok/);
  });

  await t.step("stays short with 50,000 orders, all of which are attached", async () => {
    await store(`
      insert into orders (order_id, supplier_code, order_date, order_total, currency)
      select 'N-' || n, 'S' || n % 7, '2026-07-06', 0.10, 'USD' from generate_series(1, 50000) n`);
    const mail = await send("2026-07-06");
    assert.match(mail.subject, /50000 orders/);
    assert.match(mail.text, /5,000.00 USD[^]*and 49,950 more in the attachment/);
    assert.ok(mail.html.length < 40_000);
    assert.equal(new Set(mail.ids).size, 50_000);
  });

  await t.step("sends no password without TLS, and records nothing when nobody got the mail", async () => {
    hub.configure(summaryTo({ url: `smtp://hub:open-sesame@${smtp.address}` }));
    await store(orderSql("KEPT", "2026-07-07"));
    const { code, stdout, stderr } = await hub.job("summary", "--date", "2026-07-07");
    assert.deepEqual([code, smtp.logins, smtp.mails], [1, [], []]);
    assert.match(stderr, /only ever sent over TLS/);
    assert.doesNotMatch(stdout + stderr, /open-sesame/);
  });

  await t.step("writes to a folder, and takes today from the time zone", async () => {
    // At any moment, one of these two is on another date than UTC.
    for (const timezone of ["Pacific/Kiritimati", "Etc/GMT+12"]) {
      hub.configure({ timezone, ...summaryTo({ folder: timezone }) });
      const days = [Temporal.Now.plainDateISO(timezone)];
      assert.equal((await hub.job("summary")).code, 0);
      days.push(Temporal.Now.plainDateISO(timezone));
      const [{ name }] = Deno.readDirSync(join(hub.folder, timezone));
      const mail = await readMail(Deno.readFileSync(join(hub.folder, timezone, name)));
      assert.ok(days.some((day) => mail.subject.includes(day)), mail.subject);
      assert.equal(mail.ids.includes("KEPT late"), timezone === "Pacific/Kiritimati");
    }
  });

  await t.step("refuses a wrong date or address with exit 2", async () => {
    assert.equal((await hub.job("summary", "--date", "2026-02-30")).code, 2);
    hub.configure(summaryTo({ folder: "mail" }, "a@example.com, b@example.com"));
    const { code, stderr } = await hub.job("summary");
    assert.equal(code, 2);
    assert.match(stderr, /summary.to.0 must be one address/);
  });
});
