export function stepsOf(path: string): string[] {
  return path.split("/").slice(1).map(withoutPrefix);
}

export function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** Paths to records, as a tree of local names. */
export class PathStep {
  isRecord = false;
  #children = new Map<string, PathStep>();

  private constructor(readonly path: string) {}

  static tree(paths: string[]): PathStep {
    const root = new PathStep("");
    for (const path of paths) stepsOf(path).reduce((step, name) => step.#add(name), root).isRecord = true;
    return root;
  }

  visit(name: string): PathStep | undefined {
    return this.#children.get(name);
  }

  get holdsRecords(): boolean {
    return this.#children.values().some((child) => child.isRecord);
  }

  #add(name: string): PathStep {
    const child = this.#children.get(name) ?? new PathStep(`${this.path}/${name}`);
    this.#children.set(name, child);
    return child;
  }
}
