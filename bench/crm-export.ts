/** Writes a CRM export of any size, in the shape of the sample: `deno run -A bench/crm-export.ts FILE MEGABYTES [SEED]`. */
import { type Random, seeded } from "./random.ts";

const FIRST_NAMES = ["Émile", "Ivo", "Omar", "Mateo", "Lena", "Farah", "Zoë", "Kenji"];
const LAST_NAMES = ["Kim", "Smith", "O'Neil", "Larsen", "Rossi", "Müller", "Okafor"];
const PLACES = [["Lyon", "FR"], ["Austin", "US"], ["Osaka", "JP"], ["Malmö", "SE"], ["Leeds", "GB"]];
const EVENT_TYPES = ["open", "click", "buy"];
const WRITE_BYTES = 1 << 20;

const HEAD = `<?xml version="1.0" encoding="UTF-8"?>
<export source="crm-eu">
  <header><batch>B-2026-118</batch><created>2026-06-23</created></header>
  <contacts>
`;
const TAIL = "  </contacts>\n</export>\n";

/** Writes at least `bytes` bytes, the same ones for the same seed, and returns the number of contacts. */
export async function writeCrmExport(path: string, bytes: number, seed = 1): Promise<number> {
  const random = seeded(seed);
  let count = 0;
  function* chunks(): Generator<Uint8Array> {
    const encoder = new TextEncoder();
    yield encoder.encode(HEAD);
    for (let left = bytes; left > 0;) {
      let text = "";
      while (text.length < Math.min(left, WRITE_BYTES)) text += contact(++count, random);
      const chunk = encoder.encode(text);
      left -= chunk.length;
      yield chunk;
    }
    yield encoder.encode(TAIL);
  }
  await Deno.writeFile(path, ReadableStream.from(chunks()));
  return count;
}

function contact(number: number, random: Random): string {
  const pick = <T>(choices: T[]): T => choices[random(choices.length)];
  const [city, country] = pick(PLACES);
  const events = Array.from({ length: 1 + random(5) }, () => {
    const date = `2026-0${1 + random(6)}-${10 + random(9)}`;
    return `        <event type="${pick(EVENT_TYPES)}" at="${date}" value="${1 + random(300)}"/>\n`;
  });
  const street = `${1 + random(900)} Mill &amp; Dock Road`;
  return `    <contact id="C${String(number).padStart(8, "0")}" optIn="${random(4) ? "Y" : "N"}">
      <first>${pick(FIRST_NAMES)}</first>
      <last>${pick(LAST_NAMES)}</last>
      <email>User${number}@Example.org</email>
      <address><street>${street}</street><city>${city}</city><country>${country}</country></address>
      <note>  Met at   the spring fair, asked about plan ${1 + random(9)} </note>
      <events>
${events.join("")}      </events>
    </contact>
`;
}

if (import.meta.main) {
  const [path, megabytes, seed = "1"] = Deno.args;
  if (!path || !(Number(megabytes) > 0)) {
    console.error("Usage: crm-export.ts FILE MEGABYTES [SEED]");
    Deno.exit(2);
  }
  console.log(`${await writeCrmExport(path, Number(megabytes) * 1e6, Number(seed))} contacts`);
}
