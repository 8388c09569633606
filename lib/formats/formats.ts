/** The kinds of format. Each is loaded on first use, so that a poll which finds nothing starts no parser. */
import type { Format } from "./format.ts";
import type { FormatName } from "./mapper.ts";

const KINDS: Record<FormatName, () => Promise<{ default: Format }>> = {
  csv: () => import("./csv-format.ts"),
  xml: () => import("./xml-format.ts"),
  json: () => import("./json-format.ts"),
  x12: () => import("./x12-format.ts"),
  edifact: () => import("./edifact-format.ts"),
};

const loaded = new Map<FormatName, Promise<Format>>();

export function formatNamed(name: FormatName): Promise<Format> {
  return loaded.getOrInsertComputed(name, async () => (await KINDS[name]()).default);
}
