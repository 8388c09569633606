/** The kinds of format. Each is loaded on first use, so that a poll which finds nothing starts no parser. */
import { CutShort, Rejection } from "../errors.ts";
import { type Content, wholeSizeOf } from "./content.ts";
import type { Format } from "./format.ts";
import { identify } from "./identify.ts";
import type { FormatName } from "./mapper.ts";

const KINDS: Record<FormatName, () => Promise<{ default: Format }>> = {
  csv: () => import("./tables/csv.ts"),
  xlsx: () => import("./tables/xlsx.ts"),
  fixed: () => import("./tables/fixed.ts"),
  xml: () => import("./xml/xml.ts"),
  json: () => import("./json/json.ts"),
  x12: () => import("./edi/x12-format.ts"),
  edifact: () => import("./edi/edifact-format.ts"),
  own: () => import("./own-reader.ts"),
};

const loaded = new Map<FormatName, Promise<Format>>();

export function formatNamed(name: FormatName): Promise<Format> {
  return loaded.getOrInsertComputed(name, async () => (await KINDS[name]()).default);
}

/** The format that a mapper names, unless the file is plainly something else. A `csv` mapper reads workbooks too. */
export async function formatFor(content: Content, name: FormatName): Promise<Format> {
  if (name === "own") return formatNamed(name);
  const kind = await identify(content);
  if (name === "csv" && kind?.format === "xlsx") return formatNamed("xlsx");
  // Any text may be a table of fixed width, or a tree with a fault that its own reader can name.
  const fits = kind ? kind.format === name || (kind.format === "csv" && name === "fixed") : name !== "xlsx";
  if (fits) return formatNamed(name);
  if (!kind && await wholeSizeOf(content) < 4) throw new CutShort("The file is empty");
  const what = kind?.what ?? "not a workbook";
  throw new Rejection(`The feed's mapper has the format "${name}", but the file is ${what}`);
}
