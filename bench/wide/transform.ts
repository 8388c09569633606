import assert from "node:assert/strict";
import { CONTACTS, LEADS, SMALL_FILE_BYTES } from "../cases/xml.ts";
import { writeCrmExport } from "../crm-export.ts";
import type { Measurement } from "../measure.ts";
import { Receiver } from "../receiver.ts";
import type { Site } from "../site.ts";
import type { Probe } from "./growth.ts";

const HUGE_RECORDS = 20;
const MAX_RESULT_BYTES = 300_000_000;
const PHRASE = "Asked about the plan. ";

export const TRANSFORM_PROBES: Record<string, Probe> = {
  "xslt3": {
    size: 3,
    unit: "MB",
    async measure(site, size) {
      const contacts = await writeCrmExport(inputOf(site), size * 1e6);
      const source = Deno.readTextFileSync(LEADS.stylesheet).replace('version="1.0"', 'version="3.0"')
        .replace(/translate\(email, .*?\)/, "email => lower-case()");
      const stylesheet = site.write("leads.xsl", source);
      return { "XSLT 3.0": await transform(site, { ...LEADS, stylesheet }, contacts) };
    },
  },
  "whole": {
    size: 5,
    unit: "MB",
    async measure(site, size) {
      const contacts = await writeCrmExport(inputOf(site), size * 1e6);
      const { records: _, ...keys } = LEADS;
      return { "XSLT on the whole document": await transform(site, keys, contacts) };
    },
  },
  "small-xml": {
    size: 100,
    unit: "files",
    async measure(site, size) {
      const results: Record<string, Measurement> = {};
      for (
        const [title, keys] of Object.entries({ "Small XML files, split": CONTACTS, "Small XML files, XSLT": LEADS })
      ) {
        let contacts = 0;
        for (let file = 1; file <= size; file++) {
          contacts += await writeCrmExport(
            `${site.drop}/in/${file}-${"stylesheet" in keys}.xml`,
            SMALL_FILE_BYTES,
            file,
          );
        }
        results[title] = await transform(site, keys, contacts);
      }
      return results;
    },
  },
  "idle-transforms": {
    size: 3,
    unit: "feeds",
    async measure(site, size) {
      site.addFeed("transform", { ...LEADS, deliver: { folder: "out" } });
      const { bench } = site.settings.transform as Record<string, object>;
      const feeds = Array.from({ length: size }, (_, n) => [`feed${n}`, { ...bench, pattern: `${n}-.*\\.xml` }]);
      site.settings.transform = Object.fromEntries(feeds);
      return { "Idle transform feeds": await site.measure(site.filehub("transform")) };
    },
  },
  "tiny-records": {
    size: 50_000,
    unit: "records",
    async measure(site, size) {
      return await inBothWays(site, "tiny records", size, "");
    },
  },
  "huge-records": {
    size: 400,
    unit: "kB each",
    async measure(site, size) {
      const note = `<note>${PHRASE.repeat(size * 1000 / PHRASE.length)}</note>`;
      return await inBothWays(site, `${HUGE_RECORDS} huge records`, HUGE_RECORDS, note);
    },
  },
};

function inputOf(site: Site): string {
  return `${site.drop}/in/crm.xml`;
}

async function inBothWays(site: Site, what: string, length: number, content: string) {
  const contacts = Array.from({ length }, (_, index) => `<contact id="${index}">${content}</contact>`);
  const measure = (keys: Record<string, string>) => {
    Deno.writeTextFileSync(inputOf(site), `<export><contacts>${contacts.join("")}</contacts></export>`);
    return transform(site, keys, length);
  };
  return { [`XSLT on ${what}`]: await measure(LEADS), [`Splitting ${what}`]: await measure(CONTACTS) };
}

async function transform(site: Site, keys: Record<string, string>, records: number): Promise<Measurement> {
  await using receiver = new Receiver(MAX_RESULT_BYTES);
  site.addFeed("transform", { ...keys, pattern: ".*\\.xml", deliver: { url: receiver.url } });
  const run = await site.measure(site.filehub("transform"));
  assert.equal(receiver.records(keys.split.split("/").at(-1)!).count, records, "records received");
  return run;
}
