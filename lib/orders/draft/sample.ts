/** Finds what a sample offers: its columns, and in a tree the elements that are the order and its lines. */
import type { Content } from "../../formats/content.ts";
import { type TableSample, tableSample } from "../../formats/draft/table-sample.ts";
import { identify } from "../../formats/identify.ts";
import { readJson } from "../../formats/json/json.ts";
import { readXml } from "../../formats/xml/xml.ts";
import type { Column } from "./guess.ts";
import { standardOfTable, standardOfTree } from "./standards.ts";
import { treeSample } from "./tree-sample.ts";

export interface Sample {
  /** The mapper's keys that say how the file is laid out. */
  layout: TableSample["layout"] & { order?: string; lines?: string };
  /** The built-in mapper that reads it, if one does. */
  standard?: string;
  /** By key, what the sample leaves open about them. */
  questions?: Record<string, string>;
  orderColumns: Column[];
  lineColumns: Column[];
}

export async function readSample(content: Content, encoding?: string): Promise<Sample> {
  const format = (await identify(content))?.format;
  if (format === "x12" || format === "edifact") {
    return { layout: { format }, standard: `filehub:${format}`, orderColumns: [], lineColumns: [] };
  }
  if (format === "xml" || format === "json") {
    using tree = await (format === "xml" ? readXml : readJson)(content, { encoding });
    const { order, lines, ...found } = treeSample(tree);
    return { layout: { format, order, lines }, standard: standardOfTree(tree, format), ...found };
  }
  const { columns, above, ...table } = await tableSample(content, encoding);
  return { ...table, standard: standardOfTable(columns), orderColumns: [...above, ...columns], lineColumns: columns };
}
