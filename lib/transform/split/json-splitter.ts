import { Rejection } from "../../errors.ts";
import { JsonParts } from "../json/json-parts.ts";
import { WorkFile } from "../work-file.ts";
import { addPart, type Cutter, emptyLayout, type Layout, type SplitRules } from "./layout.ts";
import { PathStep } from "./paths.ts";
import { Scanner, type Visitor } from "./scanner.ts";

const UNWRAPPED = { before: [], after: "" };
/** A record is held whole while it is converted, and its XML may be several times as long as its JSON. */
const MAX_XML_RATIO = 10;
const MIN_XML_LIMIT = 1_000_000;

/** Cuts a document into JSON parts. They are no slices of it, so they go to a work file. */
export class JsonSplitter implements Cutter, Visitor {
  #scanner = new Scanner(this);
  #layout = emptyLayout();
  #file: WorkFile;
  #parts: JsonParts;
  #open: (PathStep | undefined)[];

  constructor(private readonly rules: SplitRules, workPath?: string) {
    this.#file = new WorkFile(workPath);
    this.#open = [PathStep.tree(rules.split)];
    this.#parts = new JsonParts(rules, (pieces) => {
      const start = this.#file.size;
      for (const piece of pieces) this.#file.append(piece);
      addPart(this.#layout, [start, this.#file.size], UNWRAPPED);
    });
  }

  get isDoneWithDocument(): boolean {
    return this.#layout.records > 0;
  }

  push(chunk: Uint8Array): void {
    const limit = Math.max(MIN_XML_LIMIT, MAX_XML_RATIO * this.rules.max_bytes);
    if (this.#scanner.position - this.#scanner.keepFrom > limit) {
      throw new Rejection(
        `Record ${this.#layout.records + 1} has over ${limit} bytes of XML, too many for a part (max_bytes)`,
      );
    }
    this.#scanner.push(chunk);
  }

  end(): Layout {
    this.#scanner.end();
    this.#parts.end();
    return { ...this.#layout, content: this.#file.content() };
  }

  open(start: number): boolean {
    const step = this.#open.at(-1)!.visit(this.#scanner.localName(start));
    this.#open.push(step);
    if (step?.isRecord) this.#scanner.keepFrom = start;
    return step !== undefined && !step.isRecord;
  }

  close(_: number, end: number): void {
    if (!this.#open.pop()?.isRecord) return;
    this.#layout.records++;
    this.#parts.add(this.#scanner.bytes(this.#scanner.keepFrom, end));
    this.#scanner.keepFrom = Infinity;
  }
}
