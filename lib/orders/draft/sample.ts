/** Finds what a sample offers: its columns, and in XML the elements that are the order and its lines. */
import type { Content } from "../../formats/content.ts";
import { type TableSample, tableSample } from "../../formats/draft/table-sample.ts";
import { identify } from "../../formats/identify.ts";
import type { TreeElement } from "../../formats/tree/element.ts";
import { readXml } from "../../formats/xml-format.ts";
import { type Column, guess } from "./guess.ts";

const MAX_RECORDS = 500;

export interface Sample {
  /** The mapper's keys that say how the file is laid out. */
  layout: TableSample["layout"] & { order?: string; lines?: string };
  /** By key, what the sample leaves open about them. */
  questions?: Record<string, string>;
  orderColumns: Column[];
  lineColumns: Column[];
}

export async function readSample(content: Content, encoding?: string): Promise<Sample> {
  if ((await identify(content))?.format === "xml") {
    using tree = await readXml(content, { encoding });
    return xmlSample([...tree.roots()][0]);
  }
  const { columns, above, ...table } = await tableSample(content, encoding);
  return { ...table, orderColumns: [...above, ...columns], lineColumns: columns };
}

/** All the elements that share one path. */
interface Kind {
  path: string;
  elements: TreeElement[];
  repeats: boolean;
  children: Kind[];
}

function xmlSample(document: TreeElement): Sample {
  const [root] = kindsUnder([document], "");
  const chain = chainToLine(root);
  const line = chain.at(-1)!;
  const ancestors = chain.length > 1 ? chain.slice(0, -1).reverse() : [root];
  const order = ancestors.find((kind) => has(columnsOf(kind, line), "orderId", "orderDate")) ?? root;
  return {
    layout: { format: "xml", order: order.path, lines: line.path.slice(order.path.length + 1) || "." },
    orderColumns: columnsOf(order, line),
    lineColumns: columnsOf(line),
  };
}

function kindsUnder(parents: TreeElement[], parentPath: string): Kind[] {
  return Array.from(Map.groupBy(parents.flatMap((parent) => parent.named("*")), ({ name }) => name), ([name, all]) => {
    const path = `${parentPath}/${name}`;
    const elements = all.slice(0, MAX_RECORDS);
    const repeats = new Set(all.map(({ parent }) => parent)).size < all.length;
    return { path, elements, repeats, children: kindsUnder(elements, path) };
  });
}

/** A line is the innermost element with a quantity and a price; failing that, the one that repeats most. */
function chainToLine(root: Kind): Kind[] {
  const chains = [...chainsFrom([root])];
  const priced = chains.filter((chain) => has(columnsOf(chain.at(-1)!), "quantity", "unitPrice", "sku"));
  if (priced.length > 0) return priced.reduce((deepest, chain) => chain.length > deepest.length ? chain : deepest);
  const count = (chain: Kind[]): number => chain.at(-1)!.repeats ? chain.at(-1)!.elements.length : 0;
  return chains.reduce((most, chain) => count(chain) > count(most) ? chain : most);
}

function* chainsFrom(chain: Kind[]): Generator<Kind[]> {
  yield chain;
  for (const child of chain.at(-1)!.children) yield* chainsFrom([...chain, child]);
}

function has(columns: Column[], ...fields: Parameters<typeof guess>[0][]): boolean {
  return fields.every((field) => guess(field, columns).length > 0);
}

/** The attributes and texts in and under an element, by their paths from it. */
function columnsOf(kind: Kind, leftOut?: Kind, prefix = ""): Column[] {
  const attributes = Map.groupBy(
    kind.elements.flatMap((element) => element.valueNames().flatMap((name) => element.named(name))),
    ({ name }) => name,
  );
  return [
    { source: prefix.slice(0, -1) || ".", values: kind.elements.map(({ text }) => text).filter(Boolean) },
    ...Array.from(
      attributes,
      ([name, found]) => ({ source: prefix + name, values: found.map(({ text }) => text) }),
    ),
    ...kind.children.filter((child) => child !== leftOut)
      .flatMap((child) => columnsOf(child, leftOut, `${prefix}${child.elements[0].name}/`)),
  ].filter(({ values }) => values.length > 0);
}
