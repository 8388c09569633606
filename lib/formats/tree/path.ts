/** The paths of mappers, such as `a/b`, `@c`, `..`, `/root/a`, `a[2]`, `a[b='x' or c]` and `a | b`. */
import { localName, sharedName, type TreeElement } from "./element.ts";

const QUOTED = `'[^']*'|"[^"]*"`;
const WORD = String.raw`[\p{L}\p{N}_$#.:-]+`;
const STEP = new RegExp(
  String.raw`(\*|@?${WORD}(?: ${WORD})*|${QUOTED})(?:\[\s*((?:[^\]'"]|${QUOTED})+?)\s*\])?(?:/(?!$)|$)`,
  "guy",
);
const CONDITION = new RegExp(String.raw`([^=]+?)(?:\s*=\s*(${QUOTED}))?(?:\s+or\s+|$)`, "gy");
const ALTERNATIVE = new RegExp(`(?:[^|'"]|${QUOTED})+`, "g");
const MANY_ELEMENTS = 100;
const MAX_COMPILED = 10_000;

interface Step {
  find(element: TreeElement): TreeElement[];
  /** The same elements, without keeping those of a large element in memory. */
  stream?(element: TreeElement): Iterable<TreeElement>;
  /** The name, if that is all there is to the step. */
  name?: string;
}

interface Condition {
  path: string;
  /** With none, it is enough that the path matches. */
  value?: string;
}

const ROOT: Step = { find: (element) => element.name === "" ? [element] : ROOT.find(element.parent!) };
const compiled = new Map<string, Step[][]>();
const indexes = new WeakMap<TreeElement[], Map<string, Map<string, TreeElement[]>>>();

/** An attribute comes back as an element that holds its value. */
export function select(from: TreeElement, path: string): TreeElement[] {
  const alternatives = compilePath(path);
  let found = follow(from, alternatives[0]);
  for (let at = 1; at < alternatives.length; at++) {
    const more = follow(from, alternatives[at]);
    if (more.length > 0) found = found.concat(more);
  }
  return found;
}

/** Like `select`, for orders and lines, of which there may be millions. */
export function* stream(from: TreeElement, path: string): Generator<TreeElement> {
  for (const steps of compilePath(path)) yield* descend(from, steps);
}

/** The text of the first match, if there is one. */
export function firstText(from: TreeElement, path: string): string | undefined {
  for (const steps of compilePath(path)) {
    const text = textAfter(from, steps, 0);
    if (text !== undefined) return text;
  }
}

export function matches(from: TreeElement, path: string): boolean {
  return from.lazy ? !stream(from, path).next().done : select(from, path).length > 0;
}

/** How a path names an element. */
export function stepFor(name: string): string {
  if (new RegExp(`^@?${WORD}(?: ${WORD})*$`, "u").test(name) && !/^\.+$/.test(name)) return name;
  return name.includes("'") ? `"${name}"` : `'${name}'`;
}

/** Throws if the path is malformed. */
export function compilePath(path: string): Step[][] {
  const known = compiled.get(path);
  if (known) return known;
  const alternatives = path.match(ALTERNATIVE) ?? [""];
  if (alternatives.join("|") !== path) malformed(path);
  // A mapper's function may put a value of the file into its path.
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  return compiled.getOrInsert(path, alternatives.map((alternative) => compileSteps(alternative.trim())));
}

function follow(from: TreeElement, steps: Step[]): TreeElement[] {
  let found = steps[0].find(from);
  for (let at = 1; at < steps.length && found.length > 0; at++) {
    found = found.length === 1 ? steps[at].find(found[0]) : found.flatMap(steps[at].find);
  }
  return found;
}

function textAfter(from: TreeElement, steps: Step[], at: number): string | undefined {
  if (at === steps.length) return from.text;
  const step = steps[at];
  if (step.name !== undefined && at === steps.length - 1) return from.textOf(step.name);
  for (const found of step.find(from)) {
    const text = textAfter(found, steps, at + 1);
    if (text !== undefined) return text;
  }
}

function* descend(from: TreeElement, steps: Step[]): Generator<TreeElement> {
  const [{ find, stream }, ...rest] = steps;
  for (const found of from.lazy && stream ? stream(from) : find(from)) {
    if (rest.length === 0) yield found;
    else yield* found.lazy ? descend(found, rest) : follow(found, rest);
  }
}

function compileSteps(path: string): Step[] {
  const relative = path.replace(/^\//, "");
  const steps = [...relative.matchAll(STEP)];
  if (path === "" || steps.map(([step]) => step).join("") !== relative) malformed(path);
  return [...(relative === path ? [] : [ROOT]), ...steps.map(([, name, filter]) => compileStep(name, filter))];
}

function compileStep(name: string, filter?: string): Step {
  const step = axis(name);
  if (filter === undefined) return step;
  if (/^\d+$/.test(filter)) return nth(step, Number(filter));
  const conditions = [...filter.matchAll(CONDITION)];
  if (conditions.map(([condition]) => condition).join("") !== filter) malformed(`${name}[${filter}]`);
  const anyOf = conditions.map(([, path, value]): Condition => ({ path, value: value?.slice(1, -1) }));
  const passes = anyOf.map(testOf).reduce((one, other) => (element) => one(element) || other(element));
  const [{ path, value }] = anyOf;
  return {
    find(element) {
      const all = step.find(element);
      if (all.length === 0) return all;
      const isLookup = all.length >= MANY_ELEMENTS && anyOf.length === 1 && value !== undefined;
      if (isLookup) return indexBy(all, path).get(value) ?? [];
      return all.length === 1 && passes(all[0]) ? all : all.filter(passes);
    },
    stream: step.stream && ((element) => Iterator.from(step.stream!(element)).filter(passes)),
  };
}

function testOf({ path, value }: Condition): (element: TreeElement) => boolean {
  compilePath(path);
  if (value === undefined) return (element) => matches(element, path);
  // An attribute, or a segment's element, is there only once.
  if (/^(?:@\w+|[\d.]*\d)$/.test(path)) return (element) => element.textOf(path) === value;
  return (element) => select(element, path).some(({ text }) => text === value);
}

function nth({ find, stream }: Step, position: number): Step {
  const found = new WeakMap<TreeElement, TreeElement[]>();
  return {
    find: (element) =>
      element.lazy && stream && position > 0
        ? found.getOrInsertComputed(element, () => Iterator.from(stream(element)).drop(position - 1).take(1).toArray())
        : find(element).slice(position - 1, position),
  };
}

function axis(step: string): Step {
  if (step === ".") return { find: (element) => [element] };
  if (step === "..") return { find: ({ name, parent }) => name !== "" && parent ? [parent] : [] };
  const name = sharedName(/^['"]/.test(step) ? step.slice(1, -1) : step);
  // XML's names have lost their prefixes, while a JSON key keeps its colon.
  const local = name.startsWith("@") ? `@${localName(name.slice(1))}` : localName(name);
  if (local === name) {
    return { name, find: (element) => element.named(name), stream: (element) => element.lazy!.each(name) };
  }
  return {
    find: (element) => element.named(name).concat(element.named(local)),
    stream: (element) => [name, local].values().flatMap((name) => element.lazy!.each(name)),
  };
}

/** Each line may look up another by its number, which must not take a search of them all. */
function indexBy(elements: TreeElement[], path: string): Map<string, TreeElement[]> {
  return indexes.getOrInsertComputed(elements, () => new Map()).getOrInsertComputed(path, () => {
    const index = new Map<string, TreeElement[]>();
    for (const element of elements) {
      for (const text of new Set(select(element, path).map(({ text }) => text))) {
        index.getOrInsert(text, []).push(element);
      }
    }
    return index;
  });
}

function malformed(path: string): never {
  throw new Error(`"${path}" is not a path such as "items/item", "@id" or "part[@type='main']/code"`);
}
