import assert from "node:assert/strict";
import { writeCrmExport } from "../crm-export.ts";
import { Receiver } from "../receiver.ts";
import { projectPath } from "../site.ts";
import { type Case, counted, type Inputs, scaled } from "./case.ts";

const RECORDS_PER_PART = 1000;
const POSTS_IN_FLIGHT = 2;
const stylesheet = projectPath("mappers/crm-leads.xsl");

export const CONTACTS = { split: "/export/contacts/contact" };
export const LEADS = { stylesheet, records: CONTACTS.split, split: "/leads/lead" };

export const xslt: Case = {
  job: "transform",
  maxMegabytes: 300,
  rivals: [
    {
      name: "Camel: Saxon, then xtokenize",
      target: 2,
      runs: { route: "xslt-split", download: "stream", jvm: "-XX:+UseParallelGC -Xms12g -Xmx12g" },
    },
    { name: "Camel: xtokenize, then Saxon in parallel", target: 1, runs: { route: "split-xslt", download: "stream" } },
  ],
  generate: (folder, scale) => crmExport(folder, scale, "XSLT, split, POST", LEADS),
};

export const split: Case = {
  job: "transform",
  rivals: [{ name: "Camel: xtokenize", target: 3, runs: { route: "split", download: "stream" } }],
  generate: (folder, scale) => crmExport(folder, scale, "split and POST", CONTACTS),
};

async function crmExport(folder: string, scale: number, work: string, keys: { split: string }): Promise<Inputs> {
  const megabytes = scaled(1000, scale);
  const contacts = await writeCrmExport(`${folder}/crm.xml`, megabytes * 1e6);
  return {
    title: `${counted(megabytes)} MB of XML: ${work}`,
    setUp(site) {
      const receiver = site.stack.use(new Receiver());
      const deliver = { url: receiver.url, concurrency: POSTS_IN_FLIGHT };
      site.addFeed("transform", { ...keys, pattern: ".*\\.xml", max_records: RECORDS_PER_PART, deliver });
      return {
        camel: {
          filter: "includeExt=xml",
          stylesheet,
          receiver: receiver.url,
          records: RECORDS_PER_PART,
          threads: POSTS_IN_FLIGHT,
        },
        delivered() {
          const { count, sum } = receiver.records(keys.split.split("/").at(-1)!);
          assert.equal(count, contacts, "records received");
          return `${sum}`;
        },
      };
    },
  };
}
