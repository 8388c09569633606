import assert from "node:assert/strict";
import { startVsftpd } from "../../tests/support/services/vsftpd.ts";
import { GREENFIELD, MARKER } from "../cases/orders.ts";
import type { Measurement } from "../measure.ts";
import { makeOrders, ordersCsv, writeSmallOrders } from "../order-files.ts";
import type { Site } from "../site.ts";
import type { Probe } from "./growth.ts";
import { HOST } from "../../tests/support/services/process.ts";

export const INTAKE_PROBES: Record<string, Probe> = {
  "ftp": overFtp("FTP", "none"),
  "ftps": overFtp("FTPS", "explicit"),
  "embedded-files": {
    size: 200,
    unit: "files",
    async measure(site, size) {
      await useEmbedded(site);
      return { "Small orders to the embedded database": await smallOrders(site, size) };
    },
  },
  "embedded-lines": {
    size: 20_000,
    unit: "lines",
    async measure(site, size) {
      await useEmbedded(site);
      return { "One CSV to the embedded database": await oneCsv(site, size, 40) };
    },
  },
  "resent": {
    size: 100_000,
    unit: "lines",
    async measure(site, size) {
      const first = await oneCsv(site, size, 40);
      Deno.removeSync(`${site.drop}/processed/GF_1.csv`);
      const again = await oneCsv(site, size, 40);
      assert.equal(await site.query("select count(*) from order_lines"), `${size}`);
      return { "One CSV of new orders": first, "The same, sent again": again };
    },
  },
  "one-line-orders": {
    size: 100_000,
    unit: "orders",
    async measure(site, size) {
      const run = await oneCsv(site, size, 1);
      assert.equal(await site.query("select count(*) from orders"), `${size}`);
      return { "One CSV of one-line orders": run };
    },
  },
  "events": {
    size: 5000,
    unit: "orders",
    async measure(site, size) {
      const ids = new Set<string | null>();
      await using receiver = Deno.serve({ hostname: HOST, port: 0, onListen() {} }, async (request) => {
        await request.bytes();
        ids.add(request.headers.get("webhook-id"));
        return new Response();
      });
      const deliver = { url: `http://${HOST}:${receiver.addr.port}`, secret: `whsec_${btoa(crypto.randomUUID())}` };
      site.settings.notify = { erp: { on: ["order.stored"], deliver } };
      const run = await oneCsv(site, size, 1);
      assert.equal(ids.size, size);
      return { "One CSV of one-line orders, each sent as a signed webhook": run };
    },
  },
  "waiting": {
    size: 5000,
    unit: "files",
    async measure(site, size) {
      await site.serveBySftp();
      writeSmallOrders(`${site.drop}/in`, size, { markers: false });
      site.addFeed("intake", { ...GREENFIELD, ...MARKER });
      const poll = (): Promise<Measurement> => site.measure(site.filehub("intake"));
      const runs = { "Files that wait for markers: first poll": await poll(), "The same: next poll": await poll() };
      assert.equal(site.list("in").length, size);
      return runs;
    },
  },
  "left": {
    size: 5000,
    unit: "files",
    async measure(site, size) {
      await site.serveBySftp();
      writeSmallOrders(`${site.drop}/in`, size, { markers: false });
      site.addFeed("intake", { ...GREENFIELD, after: "leave" });
      // Files that were brand new when they were taken are checked once more.
      await site.measure(site.filehub("intake"));
      await site.measure(site.filehub("intake"));
      assert.equal(await site.query("select count(*) from orders"), `${size}`);
      return { "A poll of old files that were left on their server": await site.measure(site.filehub("intake")) };
    },
  },
};

function overFtp(protocol: string, tls: "none" | "explicit"): Probe {
  return {
    size: 30,
    unit: "files",
    async measure(site, size) {
      const { root, url, password, caFile } = site.stack.use(await startVsftpd({ tls }));
      site.serveFrom(root, { url, password });
      site.env.DENO_CERT = caFile;
      return { [`Small orders over ${protocol}`]: await smallOrders(site, size) };
    },
  };
}

/** A first, empty poll creates the database. */
async function useEmbedded(site: Site): Promise<void> {
  site.settings.database = "embedded:db";
  site.addFeed("intake", GREENFIELD);
  await intake(site);
}

function smallOrders(site: Site, count: number): Promise<Measurement> {
  writeSmallOrders(`${site.drop}/in`, count);
  site.addFeed("intake", { ...GREENFIELD, ...MARKER });
  return intake(site);
}

function oneCsv(site: Site, lines: number, maxLines: number): Promise<Measurement> {
  Deno.writeTextFileSync(`${site.drop}/in/GF_1.csv`, ordersCsv(makeOrders({ lines, maxLines })));
  site.addFeed("intake", GREENFIELD);
  return intake(site);
}

async function intake(site: Site): Promise<Measurement> {
  const uploaded = site.list("in");
  const run = await site.measure(site.filehub("intake"));
  assert.deepEqual(site.list("processed"), uploaded, "the archive differs from the upload");
  return run;
}
