/** Builds a tree from a tokeniser's output. Each element is spooled as JSON: its name, line, and text or children. */
import { TreeElement } from "./element.ts";
import { Outline } from "./outline.ts";

/** Each element's three values follow those of the one before, after a first value that spares a test for commas. */
type Spooled = [0, ...(string | number | Spooled)[]];

export class TreeWriter {
  readonly outline: Outline = new Outline((text, _line, parent) => elementsOf(JSON.parse(`[0${text}]`), parent));

  open(name: string, line: number): void {
    this.outline.open(name, this.append(`,${JSON.stringify(name)},${line},[0`));
  }

  close(): void {
    this.outline.close(this.append("]"));
  }

  leaf(name: string, line: number, text: string): void {
    const end = this.append(`,${JSON.stringify(name)},${line},${JSON.stringify(text)}`);
    this.outline.open(name, end);
    this.outline.close(end);
  }

  private append(text: string): number {
    this.outline.spool.append(text);
    return this.outline.spool.length;
  }
}

function elementsOf(spooled: Spooled, parent?: TreeElement): TreeElement[] {
  const elements: TreeElement[] = [];
  for (let at = 1; at < spooled.length; at += 3) {
    const element = new TreeElement(spooled[at] as string, spooled[at + 1] as number, parent);
    const content = spooled[at + 2];
    if (typeof content === "string") element.ownText = content;
    else element.children = elementsOf(content as Spooled, element);
    elements.push(element);
  }
  return elements;
}
