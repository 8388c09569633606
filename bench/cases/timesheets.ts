import assert from "node:assert/strict";
import { QUICK_START_JVM } from "../camel.ts";
import { fingerprintOf } from "../fingerprint.ts";
import { type Random, seeded } from "../random.ts";
import { type Case, counted, scaled } from "./case.ts";

const PARTITIONS = 3;
const ROSTER = Array.from({ length: 150 }, (_, index) => `CTR-${1001 + index}`);

export const timesheets: Case = {
  job: "timesheets",
  rivals: [{
    name: "Camel: 8 consumers",
    target: 2,
    runs: { route: "timesheets", consumers: 8, jvm: QUICK_START_JVM },
  }],
  generate(folder, scale) {
    const files = scaled(200, scale);
    const random = seeded(11);
    for (let days = 0; days < files; days++) {
      const date = Temporal.PlainDate.from("2025-01-01").add({ days }).toString();
      Deno.writeTextFileSync(`${folder}/timesheets-${date}.csv`, timesheet(date, random));
    }
    return {
      title: `${counted(files)} timesheet files of ${ROSTER.length} rows to Kafka`,
      async setUp(site) {
        const { broker, createTopic, readCommitted } = await site.services.kafka();
        const topic = `payroll-${crypto.randomUUID()}`;
        await createTopic(topic, PARTITIONS);
        site.addFeed("timesheets", { pattern: ".*\\.csv", roster: ROSTER, deliver: { brokers: [broker], topic } });
        return {
          camel: { filter: "includeExt=csv", broker, topic, roster: ROSTER.join() },
          async delivered() {
            const messages = (await readCommitted(topic)).map(({ partition, key, value, headers }) =>
              [partition, key, value, headers["filehub-file"], headers["filehub-row-id"]].join()
            );
            assert.equal(messages.length, files * ROSTER.length, "messages committed");
            return fingerprintOf(messages.sort().join("\n"));
          },
        };
      },
    };
  },
};

function timesheet(date: string, random: Random): string {
  const rows = ROSTER.map((id) => `${id},${date},${((16 + random(28)) / 4).toFixed(2)},SITE-${1 + random(12)}\n`);
  return `contractor_id,date,hours_worked,site_code\n${rows.join("")}`;
}
