/** The commands that read what has piled up in the database. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { Daemon, freePort, HOST, isListening } from "../../tests/support/services/process.ts";
import { GREENFIELD } from "../cases/orders.ts";
import { type Measurement, memoryOf } from "../measure.ts";
import type { Site } from "../site.ts";
import type { Probe } from "./growth.ts";

const DAY = "2026-06-23";
const ROWS_PER_ARCHIVED_FILE = 10;
const PAGES = ["/", "/files", "/files?outcome=rejected", "/files?text=GF_1", "/metrics"];

export const LEDGER_PROBES: Record<string, Probe> = {
  "summary": {
    size: 5000,
    unit: "orders",
    async measure(site, size) {
      await site.query(`
        insert into orders (order_id, supplier_code, order_date, order_total, currency)
        select 'GF-' || n, 'SUPPLIER-' || n % 20, '${DAY}', 62.50, 'USD' from generate_series(1, ${size}) n;
        insert into order_lines select id, n, 'SKU-' || n, 'Gala Apples 1kg', 5, 2.50, 12.50
        from orders, generate_series(1, 5) n;
        analyze`);
      site.settings.summary = { from: "hub@example.com", to: ["buyer@example.com"], deliver: { folder: "mail" } };
      const run = await site.measure(site.filehub("summary", "--date", DAY));
      assert.equal(readdirSync(`${site.folder}/mail`).filter((name) => name.endsWith(".eml")).length, 1);
      return { "The daily summary": run };
    },
  },
  "ledger": {
    size: 100_000,
    unit: "ledger rows",
    async measure(site, size) {
      await site.serveBySftp();
      site.addFeed("intake", GREENFIELD);
      await fillLedger(site, size);
      for (let number = 1; number <= size / ROWS_PER_ARCHIVED_FILE; number++) {
        Deno.writeTextFileSync(`${site.drop}/processed/GF_${number}.csv`, "");
      }
      return {
        "An empty poll, with a tenth as many archived files": await site.measure(site.filehub("intake")),
        "`status`": await site.measure(site.filehub("status")),
        "`status FILE_NAME`": await site.measure(site.filehub("status", "GF_1.csv")),
        ...await pages(site),
      };
    },
  },
};

/** A file every 30 seconds until now, with one in a hundred rejected. */
async function fillLedger(site: Site, rows: number): Promise<void> {
  await site.query(`
    insert into filehub_arrivals
      (feed, name, size, modified_ms, sha256, first_seen_at, outcome, reason, decided_at, archived_path, closed_at)
    select 'bench', name, 400, n, md5(name) || md5(name), at, case when fault then 'rejected' else 'processed' end,
      case when fault then 'line 2: qty is not a number' end, at, '/processed/' || name, at
    from generate_series(1, ${rows}) n,
      lateral (select 'GF_' || n || '.csv', now() - (${rows} - n) * interval '30 s', n % 100 = 0) file (name, at, fault);
    insert into filehub_daily_counts
    select feed, closed_at::date, outcome, count(*) from filehub_arrivals group by 1, 2, 3`);
  await site.query("vacuum analyze");
}

async function pages(site: Site): Promise<Record<string, Measurement>> {
  const [port, token] = [freePort(), crypto.randomUUID()];
  site.settings.serve = { listen: `${HOST}:${port}`, token };
  // The shell leaves its id behind and then becomes the server.
  const command = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", ...site.filehub("serve")];
  await using server = new Daemon({ command, folder: site.folder, env: site.env, isReady: () => isListening(port) });
  await server.start();
  const pid = Number(Deno.readTextFileSync(`${site.folder}/pid`));

  async function load(path: string): Promise<Measurement> {
    const start = performance.now();
    const response = await fetch(`http://${HOST}:${port}${path}`, { headers: { Authorization: `Bearer ${token}` } });
    assert.equal(response.status, 200, await response.text());
    return { seconds: (performance.now() - start) / 1000, peakMegabytes: memoryOf(pid, "VmHWM") };
  }

  await load("/readyz"); // opens the database
  const runs: Record<string, Measurement> = {};
  for (const path of PAGES) runs[`\`GET ${path}\``] = await load(path);
  return runs;
}
