import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { summaryTo } from "../summary/support.ts";
import { fixture, greenfield, harbor, Hub } from "../support/hub.ts";
import { GREENFIELD_CSV, greenfieldOrder } from "../support/orders.ts";
import { HELD_MAPPER, startServe, until } from "../web/support.ts";

Deno.test("serve", async (t) => {
  const intake = {
    greenfield,
    harbor: { ...harbor, expect: "0 9 * * *" },
    held: { ...greenfield, pattern: "held", mapper: "held.ts" },
  };
  using hub = new Hub({ intake, ...summaryTo({ folder: "mail" }) });
  hub.write("held.ts", HELD_MAPPER);
  await using serve = await startServe(hub);
  const { request, post } = serve;
  const statusOf = async (response) => (await response).status;

  /** Returns the id of the process that `start` began, once that is inside its run. */
  async function hold(start) {
    for (const name of ["started", "release"]) rmSync(join(hub.folder, name), { force: true });
    hub.upload("in/held", GREENFIELD_CSV);
    const started = await start();
    const path = join(hub.folder, "started");
    return { started, pid: await until(() => existsSync(path) && Number(Deno.readTextFileSync(path))) };
  }

  await t.step("opens only the probes to everyone", async () => {
    assert.equal(await statusOf(request("/healthz", { headers: {} })), 200);
    await until(async () => await statusOf(request("/readyz", { headers: {} })) === 200);
    for (const headers of [{}, { Authorization: "Bearer wrong" }, { Cookie: `filehub${serve.link.port}=9e99.x` }]) {
      for (const path of ["/", "/metrics", "/files", "/orders/1", "/mail", "/sign-in?token=wrong"]) {
        assert.equal(await statusOf(request(path, { headers })), 401, path);
      }
      assert.equal(await statusOf(request("/jobs/intake/run", { method: "POST", headers })), 401);
    }
  });

  await t.step("runs a job, and tells how it went", async () => {
    hub.upload("in/GF_10231.csv", GREENFIELD_CSV);
    hub.upload("in/GF_<b>.csv", fixture("orders/GF_99999.csv"));
    const { status, json: { runId } } = await post("/jobs/intake/run", { feed: "greenfield" });
    assert.deepEqual([status, (await request(`/runs/${runId}`)).json.status], [202, "running"]);
    const run = await serve.ended(runId);
    assert.deepEqual([run.job, run.runId, run.status], ["intake", runId, "succeeded"]);
    assert.deepEqual(run.files.map(({ outcome }) => outcome).sort(), ["processed", "rejected"]);
    assert.equal((await serve.run("summary", { date: "2026-06-23", force: true })).status, "succeeded");
    assert.match([...Deno.readDirSync(join(hub.folder, "mail"))][0].name, /^summary-2026-06-23-.*\.eml$/);
  });

  await t.step("takes only a job's own flags", async () => {
    for (const body of [{ config: "other.toml" }, { feed: "--config=x" }, { date: "2026-06-23" }, [], "text"]) {
      assert.equal(await statusOf(post("/jobs/intake/run", body)), 400, JSON.stringify(body));
    }
    assert.equal(await statusOf(post("/jobs/summary/run", { force: "yes" })), 400);
    assert.equal(await statusOf(post("/jobs/intake/run", { feed: "x".repeat(20_000) })), 413);
    for (const job of ["serve", "transform"]) assert.equal(await statusOf(post(`/jobs/${job}/run`)), 404);
    for (const path of ["/runs/1", `/runs/${crypto.randomUUID()}`, "/files/x", "/orders/999"]) {
      assert.equal(await statusOf(request(path)), 404, path);
    }
  });

  await t.step("lets no other site use the cookie", async () => {
    const cookie = (await request(serve.link, { headers: {} })).headers.get("set-cookie");
    assert.match(cookie, /HttpOnly/);
    const Cookie = cookie.split(";")[0];
    assert.equal(await statusOf(request("/", { headers: { Cookie } })), 200);
    for (const from of [{}, { Origin: "http://127.0.0.1:1" }, { "Sec-Fetch-Site": "same-site" }]) {
      assert.equal(await statusOf(request("/jobs/intake/run", { method: "POST", headers: { Cookie, ...from } })), 403);
    }
  });

  await t.step("shows files, orders and the mail, with partners' text as text", async () => {
    const pages = {
      "/": /of 3 feeds needs? attention/,
      "/files?outcome=rejected": /GF_&lt;b&gt;.csv/,
      "/files?text=%3Cb%3E": /GF_&lt;b&gt;.csv/,
      "/orders?text=0231&date=2026-06-23": /GF-10231[^]*GF_10231.csv[^]*582.00 USD/,
      "/orders/1": /Gala Apples 1kg[^]*300.00 USD/,
      "/mail?date=2026-06-23": /GF-10231[^]*GF_&lt;b&gt;.csv/,
    };
    for (const [path, expected] of Object.entries(pages)) {
      const { text } = await request(path);
      assert.match(text, expected);
      assert.doesNotMatch(text, /GF_<b>/);
    }
    assert.doesNotMatch((await request("/files?text=%25")).text, /GF_/);
  });

  await t.step("gives metrics", async () => {
    const { text } = await request("/metrics");
    assert.match(text, /^filehub_files_total{feed="greenfield",outcome="rejected"} 1$/m);
    assert.match(text, /^filehub_feed_overdue{feed="harbor"} 1$/m);
    assert.match(text, /^filehub_feed_overdue{feed="greenfield"} 0$/m);
    assert.match(text, /^filehub_job_last_success_timestamp_seconds{task="intake"} \d{10}/m);
    assert.match(text, /^filehub_job_last_duration_seconds{task="intake"} \d+\.\d+$/m);
  });

  await t.step("gives events from a cursor, and a file as it was sent", async () => {
    const { json: first } = await request("/events?limit=1");
    const { json: second } = await request(`/events?after=${first.next}&on=order.stored,file.rejected`);
    assert.deepEqual([...first.events, ...second.events].map(({ type }) => type).sort(), [
      "file.rejected",
      "order.stored",
    ]);
    const { json: rest } = await request(`/events?after=${second.next}&feeds=greenfield`);
    assert.deepEqual(rest.events, []);
    for (const query of ["after=x", "after=999", "limit=0", "on=order"]) {
      assert.equal(await statusOf(request(`/events?${query}`)), 400, query);
    }
    const [{ id }] = await hub.query("select id from filehub_arrivals where outcome = 'processed'");
    const { text, headers } = await request(`/files/${id}/content`);
    assert.deepEqual([text, headers.get("content-disposition")], [
      GREENFIELD_CSV,
      "attachment; filename*=UTF-8''GF_10231.csv",
    ]);
  });

  await t.step("takes up changed settings, or says why not", async () => {
    hub.configure({ intake: { ...intake, added: { ...greenfield, pattern: "added" } } });
    assert.match((await request("/metrics")).text, /feed="added"/);
    hub.configure({ intake, schedule: { transform: "* * * * *" } });
    assert.match((await request("/")).text, /cannot be used[^]*schedule.transform[^]*Run now: added/);
    hub.configure({ schedule: {} });
    assert.doesNotMatch((await request("/")).text, /cannot be used|added/);
  });

  await t.step("signs in to the page that was asked for, and to no other site", async () => {
    const token = serve.link.searchParams.get("token");
    const targets = { "/files?text=a": "/files?text=a", "//example.com/x": "/x", "/.//example.com": "/example.com" };
    for (const [next, expected] of Object.entries(targets)) {
      const { headers } = await request("/sign-in", {
        method: "POST",
        headers: {},
        body: new URLSearchParams({ token, next }),
      });
      assert.equal(headers.get("location"), expected);
    }
  });

  await t.step("retries a rejected file, once", async () => {
    const [{ id }] = await hub.query("select id from filehub_arrivals where outcome = 'rejected'");
    assert.deepEqual([await statusOf(post(`/files/${id}/retry`)), hub.list("in")], [200, ["GF_<b>.csv"]]);
    assert.equal(await statusOf(post(`/files/${id}/retry`)), 409);
  });

  await t.step("pages through files, leaving none out", async () => {
    for (let n = 0; n < 120; n++) hub.upload(`in/GF_p${n}.csv`, greenfieldOrder(`P-${n}`));
    await serve.run("intake", { feed: "greenfield" });
    for (const [first, name] of [["/files?text=_P", /GF_p\d+/g], ["/orders?text=p-", /P-\d+/g]]) {
      const names = [];
      for (let path = first; path;) {
        const { text } = await request(path);
        names.push(...text.match(name));
        path = text.match(/rel="next" href="(.*?)"/)?.[1].replaceAll("&amp;", "&");
      }
      assert.deepEqual([names.length, new Set(names).size], [120, 120]);
    }
  });

  await t.step("answers 409 while a job runs, and outlives its crash", async () => {
    const trigger = () => post("/jobs/intake/run", { feed: "held" });
    const { started, pid } = await hold(() => Promise.all([trigger(), trigger()]));
    assert.deepEqual(started.map(({ status }) => status).sort(), [202, 409]);
    assert.equal(await statusOf(request("/healthz")), 200);
    Deno.kill(pid, "SIGKILL");
    const run = await serve.ended(started.find(({ status }) => status === 202).json.runId);
    assert.deepEqual([run.status, run.errors.length], ["failed", 1]);
  });

  await t.step("answers 409 while the job runs in another process", async () => {
    const { started } = await hold(() => hub.start("intake", "--feed", "held"));
    assert.equal(await statusOf(post("/jobs/intake/run")), 409);
    hub.write("release", "");
    assert.equal((await started.finished).code, 0);
  });

  await t.step("tells of a run that ended before it reached the ledger", async () => {
    hub.write("filehub.toml", "not toml");
    const run = await serve.run("intake");
    hub.configure({});
    assert.equal(run.status, "failed");
    assert.match(run.errors[0].reason, /filehub.toml: line 1/);
  });

  await t.step("passes SIGTERM on, and waits for the run", async () => {
    const { started } = await hold(() => post("/jobs/intake/run", { feed: "held" }));
    const stopped = serve.stop();
    await until(async () => await statusOf(post("/jobs/summary/run")) === 503);
    hub.write("release", "");
    assert.equal((await stopped).code, 0);
    const [{ result }] = await hub.query("select result from filehub_runs where id = $1", [started.json.runId]);
    assert.match(result.errors[0].reason, /Stopped by SIGTERM/);
  });

  await t.step("keeps its schedule, with no overlap", async () => {
    hub.configure({ schedule: { intake: "* * * * * *" } });
    await hub.query("delete from filehub_runs");
    await using scheduled = await startServe(hub);
    await until(async () => (await hub.query("select from filehub_runs where status = 'succeeded'")).length >= 2);
    await scheduled.stop();
    const overlaps = await hub.query(`
      select from filehub_runs a, filehub_runs b where a.started_at < b.started_at and b.started_at < a.finished_at`);
    assert.equal(overlaps.length, 0);
  });
});
