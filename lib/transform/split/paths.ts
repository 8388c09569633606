import { counted, quote } from "../../text.ts";

const MAX_NAMES_COUNTED = 1000;
const MAX_NAMES_LISTED = 5;

export function stepsOf(path: string): string[] {
  return path.split("/").slice(1).map((step) => step.replace(/^.*:/, ""));
}

/** The `split` paths as a tree of local names. It remembers what else it met, to explain a document with no records. */
export class PathStep {
  isRecord = false;
  #children = new Map<string, PathStep>();
  #strangers = new Map<string, number>();
  #visited = false;

  private constructor(readonly path: string) {}

  static tree(paths: string[]): PathStep {
    const root = new PathStep("");
    root.#visited = true;
    for (const path of paths) stepsOf(path).reduce((step, name) => step.#add(name), root).isRecord = true;
    return root;
  }

  visit(name: string): PathStep | undefined {
    const child = this.#children.get(name);
    if (child) child.#visited = true;
    else if (this.#strangers.size < MAX_NAMES_COUNTED) this.#strangers.set(name, (this.#strangers.get(name) ?? 0) + 1);
    return child;
  }

  /** For a document in which no record was met: what was there instead, unless it is simply an empty export. */
  whyNotEmpty(): string | undefined {
    const visited = this.#visitedSteps();
    const parents = visited.filter((step) => step.path && step.#children.values().some((child) => child.isRecord));
    const telling = parents.length === 0
      ? visited.slice(-1)
      : parents.filter((step) => step.#strangers.values().some((count) => count > 1));
    return telling.map((step) => step.#describe()).join("; ") || undefined;
  }

  #add(name: string): PathStep {
    const child = this.#children.get(name) ?? new PathStep(`${this.path}/${name}`);
    this.#children.set(name, child);
    return child;
  }

  #visitedSteps(): PathStep[] {
    return this.#visited ? [this, ...this.#children.values().flatMap((child) => child.#visitedSteps())] : [];
  }

  #describe(): string {
    const commonest = [...this.#strangers].sort((a, b) => b[1] - a[1]).slice(0, MAX_NAMES_LISTED);
    if (!this.path) return `the root element is ${quote(commonest[0][0])}`;
    const found = commonest.map(([name, count]) => counted(count, `${quote(name)} element`));
    return `${this.path} holds ${found.join(", ") || "no elements"}`;
  }
}
