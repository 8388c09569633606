/** Input past a limit, through the real command, with a small heap and a deadline. */
import assert from "node:assert/strict";
import { greenfield, harbor, Hub } from "../support/hub.ts";
import { GREENFIELD_CSV, HARBOR_XML } from "../support/orders.ts";

const DEADLINE_MS = 60_000;
const doubling = Array.from({ length: 30 }, (_, n) => `<!ENTITY e${n + 1} "&e${n};&e${n};">`).join("");

const CASES = {
  "a file past max_file_bytes": ["small", () => GREENFIELD_CSV, /max_file_bytes/],
  "a row with no end": ["greenfield", () => GREENFIELD_CSV + "x".repeat(100e6), /line 5: the row is longer/],
  "a row of separators": ["greenfield", () => GREENFIELD_CSV + ",".repeat(100e6), /line 5: the row is longer/],
  "a row of many numbers": ["greenfield", () => `${GREENFIELD_CSV},,,,,,${"1,".repeat(4e5)}\n`, /line 5: the row has/],
  "a quote with no end": ["greenfield", () => `${GREENFIELD_CSV}"${"x,y\n".repeat(25e6)}`, /line 5: the row is longer/],
  "XML with a text that is too long": ["harbor", () => HARBOR_XML + " ".repeat(100e6), /longer than the limit/],
  "XML that is too deep": ["harbor", () => "<a>".repeat(1e5) + "</a>".repeat(1e5), /nested more than 256 deep/],
  "entities that double": [
    "harbor",
    () => `<!DOCTYPE a [<!ENTITY e0 "x">${doubling}]>${HARBOR_XML.replace("Milk", "&e30;")}`,
    /Entities are nested more than/,
  ],
  "one entity used a million times": [
    "harbor",
    () =>
      `<!DOCTYPE a [<!ENTITY e "${"x".repeat(9000)}">]>${HARBOR_XML.replace("<items>", `${"&e;".repeat(1e6)}<items>`)}`,
    /Entities expand to over/,
  ],
};

for (const [name, [feed, content, reason]] of Object.entries(CASES)) {
  Deno.test(`limits: ${name}`, async () => {
    using hub = new Hub({ intake: { greenfield, harbor, small: { ...greenfield, max_file_bytes: 100 } } });
    hub.env.DENO_V8_FLAGS = "--max-old-space-size=128";
    const { killIfRunning, finished } = hub.start("preview", "--feed", feed, hub.write("file", content()));
    const timer = setTimeout(killIfRunning, DEADLINE_MS);
    const { code, json, stderr } = await finished.finally(() => clearTimeout(timer));
    assert.equal(code, 1, stderr);
    assert.match(json.reason, reason);
  });
}
