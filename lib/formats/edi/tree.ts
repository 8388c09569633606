/** EDI as a tree. A segment is an element that holds its values by number, and the segments of the loop it begins. */
import { Rejection } from "../../errors.ts";
import { andMore, counted, quote } from "../../text.ts";
import type { Format } from "../format.ts";
import type { DecimalMark } from "../numbers.ts";
import { TreeElement } from "../tree/element.ts";
import { type ReadTree, treeFormat } from "../tree/format.ts";
import { TreeWriter } from "../tree/writer.ts";
import { EnvelopeCheck } from "./envelope.ts";
import { segmentPlace, segmentsOf } from "./segments.ts";
import { levelOf, type Loop, Segment, type Separators, type Standard, type Value, valueOf } from "./standard.ts";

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
    const nesting = new Nesting(standard, decimalMark);
    const { outline } = nesting.writer;
    using untilRead = new DisposableStack();
    untilRead.use(outline);
    const check = new EnvelopeCheck(standard);
    const documents = new Documents(standard);
    for await (const segments of segmentsOf(content, standard, encoding)) {
      for (const segment of segments) {
        check.add(segment);
        documents.add(segment);
        nesting.add(segment);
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

/** A segment's text. That of an interchange's header comes with the separators, which its segments inherit. */
type Spooled = string | [string, Separators];

class SegmentElement extends TreeElement {
  private normal?: Value[];

  constructor(readonly segment: Segment, parent: TreeElement | undefined, private decimalMark: DecimalMark) {
    super(segment.tag, segment.number, parent);
  }

  get values(): Value[] {
    if (this.normal) return this.normal;
    const values = this.segment.standard.normalize?.(this.segment, this.decimalMark) ?? this.segment.values;
    if (typeof values === "string") throw Rejection.of({ ...segmentPlace(this.line, this.name), message: values });
    return this.normal = values;
  }

  override named(name: string): TreeElement[] {
    if (!isNumbered(name)) return super.named(name);
    const text = this.textOf(name);
    return text === undefined ? [] : [new TreeElement(name, this.line, this, text)];
  }

  /** "3" is the third element, and "3.2" its second component. */
  override textOf(name: string): string | undefined {
    if (!isNumbered(name)) return super.textOf(name);
    const place = places.getOrInsertComputed(name, placeIn);
    return valueOf(this, place[0], place[1]) || undefined;
  }
}

const places = new Map<string, number[]>();
const placeIn = (name: string): number[] => `${name}.0`.split(".").map(Number);
const isNumbered = (name: string): boolean => name.charCodeAt(0) >= 48 && name.charCodeAt(0) <= 57;

/** Puts each segment in the innermost loop that takes it. Trailers have been checked, and are left out. */
class Nesting {
  readonly writer: TreeWriter<Spooled>;
  private loops: Loop[] = [];

  constructor(private standard: Standard, decimalMark: DecimalMark) {
    this.writer = new TreeWriter((tag, number, parent, spooled) => {
      const isHeader = typeof spooled !== "string";
      const separators = isHeader ? spooled[1] : (parent as SegmentElement).segment.separators;
      const segment = new Segment(standard, separators, number, tag, isHeader ? spooled[0] : spooled);
      return new SegmentElement(segment, parent, decimalMark);
    });
  }

  add({ tag, number, text, separators }: Segment): void {
    const { loops, writer } = this;
    const envelope = levelOf(this.standard, tag);
    let kept = envelope ? 0 : loops.findIndex(({ until }) => until?.includes(tag));
    if (kept < 0) kept = loops.findLastIndex(({ of }) => !of || of.includes(tag)) + 1;
    for (; loops.length > kept; loops.pop()) writer.close();
    // EDIFACT's groups are optional, and one path should read a file with or without them.
    if (envelope?.header === "UNG") return;
    if (tag === envelope?.trailer) return writer.close();
    writer.open(tag, number, envelope === this.standard.levels[0] ? [text, separators] : text);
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
