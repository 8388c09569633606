import assert from "node:assert/strict";
import { LEADS } from "../cases/xml.ts";
import { writeCrmExport } from "../crm-export.ts";
import type { Measurement } from "../measure.ts";
import { Receiver } from "../receiver.ts";
import type { Site } from "../site.ts";
import type { Probe } from "./growth.ts";

const HUGE_RECORDS = 20;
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
  "tiny-records": {
    size: 50_000,
    unit: "records",
    async measure(site, size) {
      writeContacts(site, size, "");
      return { "XSLT on tiny records": await transform(site, LEADS, size) };
    },
  },
  "huge-records": {
    size: 400,
    unit: "kB each",
    async measure(site, size) {
      writeContacts(site, HUGE_RECORDS, `<note>${PHRASE.repeat(size * 1000 / PHRASE.length)}</note>`);
      return { [`XSLT on ${HUGE_RECORDS} huge records`]: await transform(site, LEADS, HUGE_RECORDS) };
    },
  },
};

function inputOf(site: Site): string {
  return `${site.drop}/in/crm.xml`;
}

function writeContacts(site: Site, length: number, content: string): void {
  const contacts = Array.from({ length }, (_, index) => `<contact id="${index}">${content}</contact>`);
  Deno.writeTextFileSync(inputOf(site), `<export><contacts>${contacts.join("")}</contacts></export>`);
}

async function transform(site: Site, keys: Record<string, string>, leads: number): Promise<Measurement> {
  await using receiver = new Receiver();
  site.addFeed("transform", { ...keys, pattern: ".*\\.xml", deliver: { url: receiver.url } });
  const run = await site.measure(site.filehub("transform"));
  assert.equal(receiver.records("lead").count, leads, "records received");
  return run;
}
