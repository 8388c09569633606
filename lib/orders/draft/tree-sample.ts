/** Finds the elements of XML or JSON that are the orders and their lines, and the values that each offers. */
import { Rejection } from "../../errors.ts";
import { literal } from "../../formats/draft/code.ts";
import { MAX_SAMPLE_RECORDS } from "../../formats/draft/table-sample.ts";
import type { Tree, TreeElement } from "../../formats/tree/element.ts";
import { stepFor } from "../../formats/tree/path.ts";
import { type Column, guess, type GuessedField } from "./guess.ts";

/** What makes an element a line, the surest first. */
const SIGNS_OF_A_LINE: GuessedField[][] = [["quantity", "sku", "unitPrice"], ["quantity", "sku"], [
  "quantity",
  "unitPrice",
]];

/** All the elements that share one path. */
interface Kind {
  path: string;
  step: string;
  elements: TreeElement[];
  repeats: boolean;
  parent?: Kind;
  children: Kind[];
}

interface TreeSample {
  order: string;
  lines: string;
  questions: Record<string, string>;
  orderColumns: Column[];
  lineColumns: Column[];
}

export function treeSample(tree: Tree): TreeSample {
  const roots = Iterator.from(tree.roots()).take(MAX_SAMPLE_RECORDS).toArray();
  if (roots.length === 0) throw new Rejection("The sample holds no order");
  const top = withChildren({ path: "", step: "", elements: roots, repeats: roots.length > 1, children: [] });
  const candidates = SIGNS_OF_A_LINE.map((signs) => linesIn(top, signs)).find((found) => found.length > 0) ?? [];
  // What a line holds, such as its parts or its deliveries, is no line.
  const outer = candidates.filter((kind) => !candidates.some(({ path }) => kind.path.startsWith(`${path}/`)));
  const line = outer.toSorted(likelier)[0] ?? [...allKinds(top)].toSorted(likelier)[0];
  const order = orderAround(line);
  const pathTo = (kind: Kind): string =>
    kind.path.startsWith(`${order.path}/`) ? kind.path.slice(order.path.length + 1) : kind === order ? "." : kind.path;
  const rivals = outer.map((kind) => literal(pathTo(kind)));
  const question = rivals.length === 0
    ? `perhaps ${literal(pathTo(line))}; no element has a quantity and a product or price`
    : rivals.join(" or ");
  return {
    order: order.path || "/",
    lines: pathTo(line),
    questions: rivals.length === 1 ? {} : { lines: question },
    orderColumns: columnsOf(order, order === line ? [] : [line]),
    lineColumns: columnsOf(line, candidates),
  };
}

function withChildren(kind: Kind): Kind {
  const children = new Map<string, Kind>();
  for (const parent of kind.elements) {
    for (const element of parent.lazy?.each("*") ?? parent.children) {
      const step = stepFor(element.name);
      const child = children.getOrInsert(step, {
        path: `${kind.path}/${step}`,
        step,
        elements: [],
        repeats: false,
        parent: kind,
        children: [],
      });
      child.repeats ||= child.elements.at(-1)?.parent === parent;
      if (child.elements.length < MAX_SAMPLE_RECORDS) child.elements.push(element);
    }
  }
  kind.children = [...children.values()].map(withChildren);
  return kind;
}

function* allKinds(kind: Kind): Generator<Kind> {
  yield kind;
  for (const child of kind.children) yield* allKinds(child);
}

/** The kinds that show the signs themselves, and not only through others of them that they hold. */
function linesIn(kind: Kind, signs: GuessedField[]): Kind[] {
  const inner = kind.children.flatMap((child) => linesIn(child, signs));
  return has(columnsOf(kind, inner), ...signs) ? [kind, ...inner] : inner;
}

/** One that repeats, and of those the outermost. */
function likelier(one: Kind, other: Kind): number {
  const depth = (kind: Kind): number => kind.parent ? depth(kind.parent) + 1 : 0;
  const repeats = (kind: Kind): number =>
    Number(kind.repeats || (kind.parent?.children.length === 1 && kind.parent.repeats));
  return repeats(other) - repeats(one) || depth(one) - depth(other);
}

/** The nearest element around the lines that has a number, and either a date or others like it. */
function orderAround(line: Kind): Kind {
  const around: Kind[] = [];
  for (let kind = line.parent; kind; kind = kind.parent) around.push(kind);
  const numbered = around.filter((kind) => has(columnsOf(kind, [line]), "orderId"));
  return numbered.find((kind) => kind.repeats || has(columnsOf(kind, [line]), "orderDate")) ??
    (has(columnsOf(line), "orderId", "orderDate") ? line : numbered[0] ?? around.at(-2) ?? around[0] ?? line);
}

function has(columns: Column[], ...fields: GuessedField[]): boolean {
  return fields.every((field) => guess(field, columns).length > 0);
}

/** The attributes and texts in and under an element, by their paths from it. */
function columnsOf(kind: Kind, leftOut: Kind[] = [], prefix = ""): Column[] {
  const values = kind.elements.flatMap((element) => element.valueNames().flatMap((name) => element.named(name)));
  const textsOf = (elements: TreeElement[]): string[] =>
    elements.flatMap(({ lazy, ownText }) => !lazy && ownText || []);
  return [
    { source: prefix.slice(0, -1) || ".", values: textsOf(kind.elements) },
    ...Array.from(
      Map.groupBy(values, ({ name }) => name),
      ([name, found]) => ({ source: prefix + name, values: textsOf(found) }),
    ),
    ...kind.children.filter((child) => !leftOut.includes(child))
      .flatMap((child) => columnsOf(child, leftOut, `${prefix}${child.step}/`)),
  ].filter(({ values }) => values.length > 0);
}
