import assert from "node:assert/strict";
import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { loadSettings } from "../../jobs/all.ts";
import { retryFile } from "../../lib/pipeline/retry.ts";
import { fingerprintsOf } from "../../lib/transform/post/fingerprints.ts";
import { idsIn, openSite, shop } from "./site.ts";
import { elementsIn } from "./support.ts";

const BAD = [1, 2, 3, 4, 5, "bad", 7, 8];
const GOOD = [1, 2, 3, 4, 5, 6, 7, 8];

Deno.test("posting", async (test) => {
  await using site = await openSite();
  const { hub } = site;

  /** A feed whose receiver took 1 to 4 of a.xml, and refused the next part. */
  async function halfPosted(keys, deliver) {
    const feed = await site.feed(keys, deliver);
    assert.equal((await feed.send("a.xml", shop(BAD))).outcome, "rejected");
    assert.equal(feed.taken(), "1 2 3 4");
    return feed;
  }

  const sequels = {
    "a corrected resend": ["a.xml", shop(GOOD), "5 6 7 8"],
    "a corrected resend under another name, with another header": ["b.xml", shop(GOOD, "09:00"), "5 6 7 8"],
    "a correction that shifts the parts": ["a.xml", shop([0, ...GOOD]), "0 5 6 7 8"],
    "a correction that drops and reorders records": ["b.xml", shop([8, 4, 6, 2, 3]), "8 6"],
    "a correction of an acknowledged record": ["a.xml", shop([1, "2b", 3, 4, 5, 6]), "2b 5 6"],
    "a correction that an editor has indented": [
      "a.xml",
      shop(GOOD).replace(/(?<=>)(?=<\/?i[dt])/g, "\r\n\t"),
      "5 6 7 8",
    ],
    "a resend that has a record twice": ["a.xml", shop([1, 1, 2, 3, 4, 6]), "1 6"],
    "an unrelated file of the same name": ["a.xml", shop([11, 12, 13]), "11 12 13"],
    "an unrelated file that shares a part": ["b.xml", shop([1, 2, 13, 14, 15, 16]), "1 2 13 14 15 16"],
  };
  for (const [title, [name, content, expected]] of Object.entries(sequels)) {
    await test.step(`after a refusal, ${title} posts ${expected}`, async () => {
      await using feed = await halfPosted();
      assert.equal((await feed.send(name, content)).outcome, "processed");
      assert.equal(feed.taken(), expected);
      assert.equal(
        elementsIn(feed.receiver.accepted().map(({ body }) => body), "/shop/title").length,
        feed.receiver.accepted().length,
      );
    });
  }

  const isOpen = async (feed) =>
    (await site.database.sql`
      select report is not null and resolved_at is null as open from filehub_arrivals where feed = ${feed.name} order by id
    `).map(({ open }) => open);

  const age = (time) =>
    site.database.sql`
    with files as (update filehub_arrivals set decided_at = decided_at - ${time}::text::interval)
    update filehub_postings
    set attempted_at = attempted_at - ${time}::text::interval, begun_at = begun_at - ${time}::text::interval`;
  const answer = (feed, key, { reason }) => feed.configure({ [key]: Number(reason.match(`${key} = (\\d+)`)[1]) });

  await test.step("a file that may be no correction posts nothing, until the operator says that it is one", async () => {
    const other = ["b.xml", shop([11, 12])];
    const cases = [
      [false, ["b.xml", shop(GOOD)]],
      [false, ["a.xml", shop(GOOD, "09:00")]],
      [true, ["a.xml", shop(GOOD, "week 2")]],
      [false, other, ["a.xml", shop(GOOD)]],
      [true, other, ["c.xml", shop(GOOD)]],
      [true, other, ["c.xml", shop(GOOD, "09:00")]],
      [true, ["a.xml", other[1]], ["a.xml", shop(GOOD)]],
      [true, ["b.xml", shop(GOOD, "next week")]],
      [true, ["a.xml", shop([1, 5, 6, 7, 8])]],
    ];
    for (const [isDoubtful, ...files] of cases) {
      await using feed = await halfPosted();
      for (const file of files.slice(0, -1)) await feed.send(...file), feed.taken();
      const result = await feed.send(...files.at(-1));
      assert.equal(result.outcome, isDoubtful ? "failed" : "processed", files.join(" | "));
      if (isDoubtful) {
        assert.equal(feed.taken(), "");
        answer(feed, "resume", result);
        await feed.run();
      }
      assert.deepEqual([feed.taken(), (await isOpen(feed)).includes(true)], ["5 6 7 8", false]);
    }
  });

  await test.step("the next day's file of the same name goes whole on start_over, though that is interrupted", async () => {
    await using feed = await halfPosted();
    await age("1 day");
    answer(feed, "start_over", await feed.send("a.xml", shop(GOOD, "next day")));
    feed.refuse(7, 503);
    await feed.run();
    feed.refuse();
    await feed.run();
    await feed.send("a.xml", shop(GOOD, "third day"));
    assert.equal(feed.taken(), [...GOOD, ...GOOD].join(" "));
  });

  await test.step("after a look-alike has gone whole, the real correction still resumes", async () => {
    await using feed = await halfPosted();
    answer(feed, "start_over", await feed.send("week 2.xml", shop(BAD, "week 2")));
    await feed.run();
    await feed.send("a.xml", shop(GOOD));
    await feed.send("week 2.xml", shop(GOOD, "week 2"));
    assert.equal(feed.taken(), "1 2 3 4 5 6 7 8 5 6 7 8");
  });

  await test.step("look-alikes ask for as long as the earlier file is an open problem", async () => {
    await using feed = await halfPosted();
    await age("40 days");
    answer(feed, "start_over", await feed.send("week 2.xml", shop(GOOD, "week 2")));
    await feed.run();
    assert.equal((await feed.send("week 3.xml", shop(GOOD, "week 3"))).outcome, "failed");
    await site.database.sql`update filehub_arrivals set resolved_at = now() where outcome = 'rejected'`;
    await feed.run();
    assert.equal(feed.taken(), [...GOOD, ...GOOD].join(" "));
  });

  await test.step("a file that is corrected and retried resumes, however late", async () => {
    await using feed = await halfPosted();
    await age("3 days");
    answer(feed, "start_over", await feed.send("a.xml", shop(GOOD, "next day")));
    await feed.run();
    hub.upload(`${feed.folder}/errors/a.xml`, shop([0, ...GOOD]));
    assert.equal((await hub.run("retry", "--feed", feed.name, "a.xml")).code, 0);
    await feed.run();
    assert.equal(feed.taken(), [...GOOD, 0, 5, 6, 7, 8].join(" "));
  });

  await test.step("a file that is retried with none of its records as they were asks", async () => {
    await using feed = await halfPosted();
    hub.upload(`${feed.folder}/errors/a.xml`, shop(GOOD).replaceAll("<item>", '<item xmlns:x="urn:x">'));
    await retryFile(await loadSettings(`${hub.folder}/filehub.toml`), site.database, await site.latestFile());
    assert.match((await feed.run()).reason, /To start over/);
    assert.equal(feed.taken(), "");
  });

  await test.step("a later file resumes by itself only under a name that holds a date, and is new", async () => {
    const [dated, usual] = ["wages-2026-01-05.xml", "wages-20260112.xml"];
    const cases = [["a", "b", "failed"], ["a", "a", "failed"], [dated, dated, "processed"], [usual, usual, "failed"]];
    for (const [first, second, outcome] of cases) {
      await using feed = await site.feed();
      await feed.send(usual, shop([11]));
      await feed.send(first, shop(BAD));
      await age("7 days");
      assert.equal((await feed.send(second, shop(GOOD))).outcome, outcome, first);
    }
  });

  await test.step("a look-alike that comes within hours asks if anything marks it as another file", async () => {
    const headed = (ids, attribute) => shop(ids).replace("<shop", `<shop ${attribute}`);
    const cases = [
      ["a.xml", 'shift="06:00"', "a.xml", 'shift="14:00"', "failed"],
      ["a.xml", 'created="2026-01-05T06:00"', "a.xml", 'created="2026-01-12T06:00"', "failed"],
      ["a.xml", 'created="2026-01-05T06:00"', "a.xml", 'created="2026-01-05T07:12:09"', "processed"],
      ["w-2026-01-05.xml", "", "w-2026-01-12.xml", "", "failed"],
      ["w-20260105-0600.xml", "", "w-20260105-0712.xml", "", "processed"],
    ];
    for (const format of ["xml", "json"]) {
      for (const [first, firstHeader, second, secondHeader, outcome] of cases) {
        await using feed = await site.feed({}, { format });
        await feed.send(first, headed(BAD, firstHeader));
        const result = await feed.send(second, headed(GOOD, secondHeader));
        assert.equal(result.outcome, outcome, `${format} ${second} ${secondHeader}`);
      }
    }
  });

  await test.step("a file that was there before the refusal is not taken for its correction", async () => {
    await using feed = await site.feed();
    feed.upload("north.xml", shop(BAD));
    const { files } = await feed.send("south.xml", shop(GOOD));
    assert.deepEqual([files.find(({ name }) => name === "south.xml").outcome, feed.taken()], ["failed", "1 2 3 4"]);
  });

  await test.step("a week of failed attempts does not make the next week's file a correction", async () => {
    await using feed = await site.feed();
    feed.refuse(5, 503);
    await feed.send("a.xml", shop(GOOD));
    await age("7 days");
    await feed.run();
    feed.refuse();
    assert.match((await feed.send("a.xml", shop([...GOOD, 9]))).reason, /may be its correction/);
  });

  await test.step("a correction resumes although the feed has another name and another folder", async () => {
    await using feed = await halfPosted();
    feed.name = feed.folder = "moved";
    feed.configure({ path: "/moved" });
    await feed.send("a.xml", shop(GOOD));
    assert.equal(feed.taken(), "5 6 7 8");
  });

  await test.step("an answer holds once, though the file is replaced while it keeps failing", async () => {
    await using feed = await halfPosted();
    answer(feed, "resume", await feed.send("b.xml", shop(GOOD, "week 2")));
    feed.refuse(5, 503);
    await feed.run();
    feed.refuse();
    await age("7 days");
    const { reason } = await feed.send("b.xml", shop([...GOOD, 9], "week 3"));
    assert.match(reason, /has changed since the answer/);
    assert.equal(feed.taken(), "");
  });

  await test.step("once its name has been used again, a file that shares one record goes whole", async () => {
    await using feed = await halfPosted();
    for (const ids of [[11, 12], [1, 22, 23]]) await feed.send("a.xml", shop(ids));
    assert.equal(feed.taken(), "11 12 1 22 23");
  });

  await test.step("a repeat of the last delivery is reported if half of another file has gone since", async () => {
    await using feed = await site.feed();
    for (const ids of [[11, 12], BAD]) await feed.send("a.xml", shop(ids));
    await feed.send("b.xml", shop([11, 12]));
    assert.match(hub.download(`${feed.folder}/processed/b.xml.report.txt`), /not posted\. Part of a\.xml has been/);
  });

  await test.step("JSON parts are resumed by their records too", async () => {
    await using feed = await halfPosted({ max_records: 4 }, { format: "json", wrap: "items" });
    await feed.send("a.xml", shop([1, 0, 2, 3, 5, 4, 6, 7]));
    assert.equal(feed.taken(), "0 5 6 7");
    assert.equal(feed.receiver.requests[0].headers["content-type"], "application/json");
  });

  await test.step("the correction may come after other files, fail again, and find its feed renamed", async () => {
    await using feed = await halfPosted();
    await feed.send("other.xml", shop([11, 12]));
    assert.equal((await feed.send("a.xml", shop([0, 1, 2, 3, 4, 5, "bad"]))).outcome, "rejected");
    feed.name = "renamed";
    feed.configure();
    assert.match((await feed.send("c.xml", shop([0, ...GOOD]))).summary, /9 records in 5 parts, less 6 that/);
    assert.equal(feed.taken(), "11 12 0 5 6 7 8");
  });

  await test.step("a record that changes and changes back is posted each time, under a new key", async () => {
    await using feed = await site.feed({ max_records: 1 });
    for (const price of ["low", "high", "low"]) await feed.send("a.xml", shop([price, "same", "too", "bad"]));
    assert.equal(feed.taken(), "low same too high low");
    const { requests } = feed.receiver;
    assert.equal(new Set(requests.map(({ key }) => key)).size, requests.length);
  });

  await test.step("what follows the records is posted although they all have been", async () => {
    await using feed = await site.feed();
    const withTotal = (ids) => shop(ids).replace("</shop>", "<total>2</total></shop>");
    await feed.send("a.xml", withTotal([1, 2, "bad"]));
    await feed.send("a.xml", withTotal([1, 2]));
    assert.equal(feed.taken(), "1 2");
    assert.match(feed.receiver.accepted().at(-1).body, /<total>/);
  });

  await test.step("a large file's records are remembered when its delivery stops", async () => {
    await using feed = await site.feed({ max_records: 20_000 });
    const ids = Array.from({ length: 50_001 }, (_, index) => index);
    await feed.send("a.xml", shop([...ids, "bad"]));
    await feed.send("a.xml", shop(["new", ...ids]));
    assert.deepEqual(feed.taken().split(" ").sort(), ["new", ...ids.map(String)].sort());
  });

  await test.step("with no fingerprints, as after a kill in a large file, a changed file waits for start_over", async () => {
    await using feed = await halfPosted();
    await site.database.sql`update filehub_receipts set fingerprints = null`;
    const { outcome, reason } = await feed.send("a.xml", shop([0, ...GOOD]));
    assert.deepEqual([outcome, feed.taken()], ["failed", ""]);

    feed.configure({ start_over: Number(reason.match(/start_over = (\d+)/)[1]) });
    feed.refuse(4, 403);
    await feed.run();
    feed.refuse();
    await feed.run();
    assert.equal(feed.taken(), "0 1 2 3 4 5 6 7 8");
  });

  await test.step("a part whose answer was lost keeps its key while the share is unmounted", async () => {
    for (const lost of [1, 3]) {
      await using feed = await site.feed();
      feed.receiver.respond = ({ part }) => part === lost ? "hang up" : 200;
      assert.equal((await feed.send("a.xml", shop(GOOD))).outcome, "failed");
      renameSync(`${hub.drop}/${feed.folder}/a.xml`, `${hub.drop}/away.xml`);
      await feed.run();
      renameSync(`${hub.drop}/away.xml`, `${hub.drop}/${feed.folder}/a.xml`);
      feed.refuse();
      assert.equal((await feed.run()).outcome, "processed");
      assert.equal(feed.taken(), "1 2 3 4 5 6 7 8");
      assert.equal(new Set(feed.receiver.requests.map(({ key }) => key)).size, 4);
    }
  });

  await test.step("a folder keeps the parts that it has, when a correction has others of the same numbers", async () => {
    await using feed = await site.feed({}, { folder: "parts" });
    const [{ seed }] = await feed.send("a.xml", shop([1, 2, 3])).then(() =>
      site.database.sql`select seed from filehub_postings order by id desc`
    );
    assert.deepEqual(
      readdirSync(`${hub.folder}/parts`).sort(),
      [1, 2].map((part) => `a-${seed.slice(0, 8)}-${part}.xml`),
    );

    rmSync(`${hub.folder}/parts`, { recursive: true });
    hub.write("parts", "a file in the folder's place");
    assert.equal((await feed.send("b.xml", shop([4, 5, 6]))).outcome, "failed");
    const [next] = await site.database.sql`select seed from filehub_postings order by id desc`;
    const obstacle = `${hub.folder}/parts/b-${next.seed.slice(0, 8)}-2.xml`;
    rmSync(`${hub.folder}/parts`);
    Deno.mkdirSync(obstacle, { recursive: true });
    assert.match((await feed.run()).reason, /1 of 2 parts/);
    Deno.removeSync(obstacle);
    await feed.send("b.xml", shop([0, 4, 5, 6]));
    const parts = readdirSync(`${hub.folder}/parts`).map((name) => readFileSync(`${hub.folder}/parts/${name}`, "utf8"));
    assert.deepEqual(parts.flatMap(idsIn).sort(), ["0", "4", "5", "6"]);
  });

  await test.step("a file whose parts equal the last delivery is skipped, unless start_over names that", async () => {
    await using feed = await site.feed();
    await feed.send("a.xml", shop([1, 2, 3]));
    const { outcome, summary } = await feed.send("b.xml", `<!-- made again -->${shop([1, 2, 3])}`);
    assert.deepEqual([outcome, feed.taken()], ["processed", "1 2 3"]);
    assert.match(summary, /^Skipped: the same 3 records in 2 parts as the last delivery, a\.xml/);

    feed.configure({ start_over: Number(summary.match(/file (\d+)/)[1]) });
    for (const ids of [[1, 2, 3], [1, 2, 3], [1, 2, 4], [1, 2, 3]]) await feed.send("a.xml", shop(ids));
    assert.equal(feed.taken(), "1 2 3 1 2 4 1 2 3");
    assert.equal(new Set(feed.receiver.requests.map(({ key }) => key)).size, 8);
  });

  await test.step("Retry-After binds the next attempt, and later runs", async () => {
    await using feed = await site.feed();
    const times = [];
    const answers = [1, 3600].map((seconds) => ({ status: 429, headers: { "Retry-After": String(seconds) } }));
    feed.receiver.respond = () => (times.push(Date.now()), answers.shift());
    await feed.send("a.xml", shop([1]));
    await feed.run();
    assert.ok(times[1] - times[0] >= 1000, `the second request came after ${times[1] - times[0]} ms`);
    const { outcome, reason } = await feed.run();
    assert.deepEqual([outcome, times.length], ["failed", 2]);
    assert.match(reason, /asked for no request before/);

    await site.database.sql`update filehub_pauses set not_before = now()`;
    assert.equal((await feed.run()).outcome, "processed");
  });

  await test.step("a 200 that says no fails the file", async () => {
    await using feed = await site.feed();
    feed.receiver.respond = () => ({ status: 200, body: '{"success":false,"message":"Quota used up"}' });
    const { outcome, reason } = await feed.send("a.xml", shop([1]));
    assert.equal(outcome, "failed");
    assert.match(reason, /Quota used up/);
    feed.configure({}, { success: false });
    assert.equal((await feed.run()).outcome, "processed");
  });

  await test.step("the receiver's answer is for operators, and shows none of our credentials", async () => {
    await using feed = await site.feed();
    const url = `${feed.receiver.url.replace("//", "//hub:pa%2Fss-1@")}?sig=s%2Fig-2&v=1`;
    feed.configure({}, { url, headers: { "X-Client": "client-3", Cookie: "lang=en; session=cookie-4" } });
    feed.receiver.respond = ({ path, headers }) => {
      const query = Object.fromEntries(new URL(path, url).searchParams);
      const session = headers.cookie.split("session=")[1];
      const login = atob(headers.authorization.slice("Basic ".length));
      const echo = JSON.stringify({ error: "Bad lead", path, query, session, login, headers });
      return { status: 400, body: echo.replaceAll("/", "\\/") };
    };
    const { reason } = await feed.send("a.xml", shop([1]));
    assert.match(reason, /Bad lead.*x-client/);
    assert.doesNotMatch(reason, new RegExp(`ss-1|ig-2|client-3|cookie-4|${btoa("hub:pa/ss-1")}`));
    assert.match(hub.download(`${feed.folder}/errors/a.xml.error.txt`), /refused part 1, with status 400/);
    assert.doesNotMatch(hub.download(`${feed.folder}/errors/a.xml.error.txt`), /Bad lead|127\.0/);
  });

  await test.step("with on_refusal, the other parts go on, and the refused one can be sent alone", async () => {
    await using feed = await site.feed({}, { on_refusal: "continue" });
    assert.equal((await feed.send("a.xml", shop(BAD))).outcome, "processed");
    assert.equal(feed.taken(), "1 2 3 4 7 8");
    assert.match(hub.download(`${feed.folder}/processed/a.xml.report.txt`), /refused part 3 of 4\.\s*$/);

    feed.name = "new-name";
    feed.configure();
    const refused = (...args) => hub.run("refused", "--feed", feed.name, "--json", ...args);
    const [{ name, answer }] = (await refused("--out", "mend")).json;
    assert.match(answer, /422.*No such id/);
    const mended = readFileSync(`${hub.folder}/mend/${name}`, "utf8").replace("bad", "6");
    assert.match((await refused("--send", hub.write(`mend/${name}`, mended.slice(0, -9)))).stderr, /not sound XML/);
    assert.equal((await refused("--send", hub.write(`mend/${name}`, mended))).code, 0);
    assert.equal((await refused("--send", `mend/${name}`)).code, 1);
    await feed.send("a.xml", shop([...GOOD, 9]));
    assert.equal(feed.taken(), "5 6 9");
  });

  await test.step("once the refused parts are sent, the next week's file needs no answer", async () => {
    await using feed = await site.feed({}, { on_refusal: "continue" });
    await feed.send("a.xml", shop(BAD));
    await site.database.sql`
      update filehub_receipts set acknowledged = true, refusal = null, refused_body = null, fingerprints = ''
      where posting_id = (select max(id) from filehub_postings) and refusal is not null`;
    await feed.send("b.xml", shop(GOOD, "next week"));
    assert.equal(feed.taken(), [1, 2, 3, 4, 7, 8, ...GOOD].join(" "));
  });

  await test.step("the next file of the same name leaves a refused part where it is kept", async () => {
    await using feed = await site.feed({}, { on_refusal: "continue" });
    for (const ids of [["bad"], [1, 2]]) await feed.send("a.xml", shop(ids));
    assert.equal((await site.database.sql`select from filehub_receipts where refusal is not null`).count, 1);
  });

  await test.step("so does a file that may be no correction, though it shares records", async () => {
    await using feed = await site.feed({}, { on_refusal: "continue" });
    await feed.send("a.xml", shop(BAD));
    answer(feed, "start_over", await feed.send("week 2.xml", shop([1, 2, 3, 4, 9], "09:00")));
    await feed.run();
    assert.equal(feed.taken(), "1 2 3 4 7 8 1 2 3 4 9");
    const kept = await site.database.sql`
      select from filehub_receipts join filehub_postings on id = posting_id
      where feed = ${feed.name} and refusal is not null`;
    assert.deepEqual([kept.count, await isOpen(feed)], [1, [true, false]]);
  });

  await test.step("a look-alike still asks after the correction of a kept part has stopped", async () => {
    await using feed = await site.feed({}, { on_refusal: "continue" });
    await feed.send("a.xml", shop(BAD));
    feed.refuse(6, 503);
    await feed.send("a.xml", shop(GOOD, "09:00"));
    feed.refuse();
    assert.match((await feed.send("a.xml", shop([...GOOD, 9], "week 2"))).reason, /may be its correction/);
  });

  await test.step("start_over gives new keys, also to a file that is still in place", async () => {
    await using feed = await site.feed();
    feed.refuse(5, 503);
    await feed.send("a.xml", shop(GOOD));
    feed.refuse();
    feed.configure({ start_over: Number(await site.latestFile()) });
    await feed.run();
    assert.equal(new Set(feed.receiver.requests.map(({ key }) => key)).size, 3 + 4);
  });

  await test.step("requests_per_second binds parts in flight together", async () => {
    await using feed = await site.feed({ max_records: 1 }, { requests_per_second: 20, concurrency: 4 });
    const start = performance.now();
    await feed.send("a.xml", shop(GOOD));
    assert.ok(performance.now() - start >= 7 * 50);
    assert.equal(feed.receiver.accepted().length, 8);
  });
});

Deno.test("a record is the same however an editor has saved it, and not if its content differs", () => {
  const of = (item) => fingerprintsOf(new TextEncoder().encode(`<shop>${item}</shop>`), { split: ["/shop/item"] })[0];
  const record = `<item><a>x\ny 'z'</a><b c="1"/></item>`;
  const saved = [
    `<item>\r\n  <a>x\r\ny &apos;z&apos;</a>\r\n  <b c="1" />\r\n</item>`,
    `<item><a>x\ny 'z'</a><b c="1"></b></item>`,
  ];
  for (const form of saved) assert.equal(of(form), of(record), form);
  for (const other of [record.replace("\n", " "), record.replace("<b", " <b"), record.replace("/>", "> </b>")]) {
    assert.notEqual(of(other), of(record), other);
  }
});
