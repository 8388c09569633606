/** EDI as a tree. A segment is an element that holds its values by number, and the segments of the loop it begins. */
import { Rejection } from "../../errors.ts";
import { andMore, counted, quote } from "../../text.ts";
import type { Format } from "../format.ts";
import { TreeElement } from "../tree/element.ts";
import { type ReadTree, treeFormat } from "../tree/format.ts";
import { TreeWriter } from "../tree/writer.ts";
import { EnvelopeCheck } from "./envelope.ts";
import { segmentPlace, segmentsOf } from "./segments.ts";
import { type Loop, type Segment, type Standard, type Value, valueOf } from "./standard.ts";

const MAX_LISTED_KINDS = 20;
const MAX_LISTED_REFERENCES = 20;

export function ediFormat(standard: Standard): Format {
  return treeFormat(ediReader(standard), (element) => {
    const { line, name } = element instanceof SegmentElement ? element : element.parent ?? element;
    return segmentPlace(line, name);
  });
}

function ediReader(standard: Standard): ReadTree {
  return async (content, { encoding, decimalMark = "." }) => {
    const nesting = new Nesting(standard);
    const { outline } = nesting.writer;
    using untilRead = new DisposableStack();
    untilRead.use(outline);
    const check = new EnvelopeCheck(standard);
    const documents = new Documents(standard);
    for await (const segments of segmentsOf(content, standard, encoding)) {
      for (const segment of segments) {
        check.add(segment);
        documents.add(segment);
        const values = standard.normalize?.(segment, decimalMark) ?? segment.values;
        if (typeof values === "string") {
          throw Rejection.of({ ...segmentPlace(segment.number, segment.tag), message: values });
        }
        nesting.add(segment, values);
      }
    }
    check.end();
    untilRead.move();
    return {
      roots: () => [outline.document()],
      holds: `it holds ${documents.unread().join(", and ") || "no document"}`,
      take: (record) => documents.take(record),
      notes: () => documents.unread().map((kind) => `Not read: ${kind}`),
      [Symbol.dispose]: () => outline[Symbol.dispose](),
    };
  };
}

class SegmentElement extends TreeElement {
  constructor(name: string, line: number, parent: TreeElement | undefined, readonly values: Value[]) {
    super(name, line, parent);
  }

  /** "3" is the third element, and "3.2" its second component. */
  override named(name: string): TreeElement[] {
    if (name[0] < "0" || name[0] > "9") return super.named(name);
    const point = name.indexOf(".");
    const text = point < 0 ? valueOf(this, +name) : valueOf(this, +name.slice(0, point), +name.slice(point + 1));
    return text === "" ? [] : [new TreeElement(name, this.line, this, text)];
  }
}

/** Puts each segment in the innermost loop that takes it. Trailers have been checked, and are left out. */
class Nesting {
  readonly writer = new TreeWriter<Value[]>((...parts) => new SegmentElement(...parts));
  private loops: Loop[] = [];

  constructor(private standard: Standard) {}

  add({ tag, number }: Segment, values: Value[]): void {
    const { loops, writer } = this;
    const envelope = this.standard.levels.find(({ header, trailer }) => tag === header || tag === trailer);
    let kept = envelope ? 0 : loops.findIndex((loop) => "until" in loop && loop.until.includes(tag));
    if (kept < 0) kept = loops.findLastIndex((loop) => "until" in loop || loop.of.includes(tag)) + 1;
    for (; loops.length > kept; loops.pop()) writer.close();
    // EDIFACT's groups are optional, and one path should read a file with or without them.
    if (envelope?.header === "UNG") return;
    if (tag === envelope?.trailer) return writer.close();
    writer.open(tag, number, values);
    const loop = this.standard.loops.get(tag);
    if (loop) loops.push(loop);
    else if (!envelope) writer.close();
  }
}

/** The kinds of document in a file, so that its report can list those that the mapper left. */
class Documents {
  private kinds = new Map<string, { count: number; references: string[] }>();

  constructor(private standard: Standard) {}

  add(segment: Segment): void {
    const { levels: [, , level], kind } = this.standard;
    if (segment.tag !== level.header) return;
    const found = this.kinds.getOrInsert(valueOf(segment, kind), { count: 0, references: [] });
    if (++found.count <= MAX_LISTED_REFERENCES) found.references.push(quote(valueOf(segment, level.reference)));
  }

  take(element: TreeElement | undefined): void {
    const { levels: [, , { header }], kind } = this.standard;
    while (element && element.name !== header) element = element.parent;
    if (element instanceof SegmentElement) this.kinds.delete(valueOf(element, kind));
  }

  unread(): string[] {
    const listed = this.kinds.entries().take(MAX_LISTED_KINDS).map(([kind, { count, references }]) =>
      `${counted(count, this.standard.levels[2].name)} of type ${quote(kind)} ` +
      `(${[...references, ...andMore(count, references.length)].join(", ")})`
    );
    return [...listed, ...andMore(this.kinds.size, MAX_LISTED_KINDS)];
  }
}
