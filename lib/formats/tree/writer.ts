/** Builds a tree from a tokeniser's output. Each element is spooled as JSON: `[name, line, value, ...children]`. */
import type { TreeElement } from "./element.ts";
import { Outline } from "./outline.ts";

type Spooled<Value> = [name: string, line: number, value: Value, ...children: Spooled<Value>[]];
type Make<Value> = (name: string, line: number, parent: TreeElement | undefined, value: Value) => TreeElement;

export class TreeWriter<Value> {
  readonly outline: Outline;

  constructor(make: Make<Value>) {
    function build(spooled: Spooled<Value>, parent?: TreeElement): TreeElement {
      const element = make(spooled[0], spooled[1], parent, spooled[2]);
      for (let at = 3; at < spooled.length; at++) element.children.push(build(spooled[at] as Spooled<Value>, element));
      return element;
    }
    this.outline = new Outline((text, _line, parent) =>
      JSON.parse(`[${text.slice(1)}]`).map((spooled: Spooled<Value>) => build(spooled, parent))
    );
  }

  open(name: string, line: number, value: Value): void {
    const { spool } = this.outline;
    spool.append(`,[${JSON.stringify(name)},${line},${JSON.stringify(value)}`);
    this.outline.open(name, spool.length);
  }

  close(): void {
    const { spool } = this.outline;
    spool.append("]");
    this.outline.close(spool.length);
  }
}
