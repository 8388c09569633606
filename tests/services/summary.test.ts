import assert from "node:assert/strict";
import { openDatabase } from "../../lib/database/database.ts";
import { orderSql, startSmtp, summaryTo } from "../summary/support.ts";
import { greenfield, Hub } from "../support/hub.ts";
import { makeCertificates } from "../support/services/certificates.ts";
import { startPostgres } from "../support/services/postgres.ts";

Deno.test("the daily summary on PostgreSQL, over TLS", async (t) => {
  await using postgres = await startPostgres();
  using hub = new Hub({ database: await postgres.createDatabase(), timezone: "Europe/Berlin" });
  await using database = await openDatabase(new URL(hub.settings.database));
  const { caFile, certificateFile, keyFile } = await makeCertificates(hub.folder);
  const tls = { cert: Deno.readFileSync(certificateFile), key: Deno.readFileSync(keyFile) };
  await using smtp = await startSmtp(tls);
  const login = { username: "hub@example.com", password: "p@ss/word", secure: true };
  const credentials = "hub%40example.com:${SMTP_PASSWORD}";
  hub.env.SMTP_PASSWORD = login.password;

  async function send(date, server = smtp) {
    const { code, stderr } = await hub.job("summary", "--date", date);
    assert.equal(code, 0, stderr);
    return server.mails.pop();
  }

  await t.step("does not sign in to a server that it cannot trust", async () => {
    hub.configure(summaryTo({ url: `smtp://${credentials}@${smtp.address}` }));
    const { code, stderr } = await hub.job("summary");
    assert.deepEqual([code, smtp.logins], [1, []]);
    assert.match(stderr, /certificate/i);
  });

  await t.step("signs in over implicit TLS, and after STARTTLS", async () => {
    await using smtps = await startSmtp({ ...tls, secure: true });
    for (const [server, scheme, date] of [[smtps, "smtps", "2026-01-01"], [smtp, "smtp", "2026-01-02"]]) {
      hub.configure(summaryTo({ url: `${scheme}://${credentials}@${server.address}`, ca_file: caFile }));
      assert.equal((await send(date, server)).secure, true);
      assert.deepEqual(server.logins, [login]);
    }
  });

  await t.step("reports an order that commits after one with a higher id was reported", async () => {
    await database.sql.begin(async (slow) => {
      await slow.unsafe(orderSql("SLOW", "2026-01-03"));
      await database.sql.unsafe(orderSql("QUICK", "2026-01-03"));
      assert.deepEqual((await send("2026-01-03")).ids, ["QUICK"]);
    });
    assert.deepEqual((await send("2026-01-04")).ids, ["SLOW late"]);
  });

  await t.step("racing jobs send each day once, and a late order once", async () => {
    await database.sql.unsafe(orderSql("OLD", "2025-12-01"));
    const days = ["2026-01-05", "2026-01-06", "2026-01-05", "2026-01-06"];
    await Promise.all(days.map((day) => hub.job("summary", "--date", day)));
    assert.deepEqual(smtp.mails.splice(0).map(({ ids }) => ids).sort(), [[], ["OLD late"]]);
  });

  await t.step("days on which the clocks change hold their own orders, and local times", async () => {
    hub.configure({ intake: { greenfield } });
    for (const [day, seen, local] of [["2026-03-29", "01:30", "03:30"], ["2026-10-25", "22:30", "23:30"]]) {
      const days = [-1, 0, 1].map((days) => Temporal.PlainDate.from(day).add({ days }).toString());
      await database.sql.unsafe(days.map((date) => orderSql(date, date)).join(""));
      await database.sql`
        insert into filehub_arrivals (feed, name, size, modified_ms, first_seen_at)
        values ('greenfield', ${day}, 0, 0, ${new Date(`${day}T${seen}Z`)})`;
      for (const date of days) {
        const { ids, text } = await send(date);
        assert.deepEqual(ids, [date]);
        assert.match(text, new RegExp(`First seen ${day} ${local}`));
      }
    }
  });

  await t.step("compresses an attachment that a server might refuse", async () => {
    await database.sql`
      insert into orders (order_id, supplier_code, order_date, order_total, currency)
      select lpad(n::text, 100, '0'), 'ACME', '2026-11-01', 1, 'USD' from generate_series(1, 60000) n`;
    const mail = await send("2026-11-01");
    assert.deepEqual([mail.attachments[0].filename, mail.orders.length], ["orders-2026-11-01.csv.gz", 60_000]);
  });
});
