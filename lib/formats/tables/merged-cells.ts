/** Cells that are merged show one value, which the workbook keeps in the first of them. */
import { Rejection } from "../../errors.ts";
import { BadValue } from "../bad-value.ts";
import { cellAt, type Row } from "./row.ts";
import type { Sheet } from "./workbook.ts";
import { textsOf } from "./workbook-xml.ts";

const MAX_RANGES = 500_000;
const RANGE = /<(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+):([A-Z]+\d+)["']/g;
const SHARED = new BadValue(
  "is merged with the cell above, so it may count for one row or for each; unmerge the cells",
);

interface Range {
  top: number;
  bottom: number;
  left: number;
  right: number;
  /** The row that holds its value. */
  first?: Row;
}

export class MergedCells {
  private current: Range[] = [];

  /** `coming` is sorted with the topmost last. */
  private constructor(private readonly coming: Range[]) {}

  /** A sheet lists them after its rows, so they take a pass of their own, which only searches the text. */
  static async of({ part }: Sheet): Promise<MergedCells> {
    const ranges: Range[] = [];
    let rest = "";
    for await (const piece of textsOf(part)) {
      const text = rest + piece;
      const end = text.lastIndexOf(">") + 1;
      rest = text.slice(Math.max(end, text.length - 200));
      if (!text.includes("mergeCell")) continue;
      for (const match of text.slice(0, end).matchAll(RANGE)) {
        const [from, to] = [cellAt(match[1]), cellAt(match[2])];
        ranges.push({ top: from.line, bottom: to.line, left: from.column, right: to.column });
      }
      if (ranges.length > MAX_RANGES) {
        throw new Rejection(`The sheet has more than the limit of ${MAX_RANGES} merged ranges`);
      }
    }
    return new MergedCells(ranges.sort((one, other) => other.top - one.top));
  }

  /** Empties the row's covered cells, and gives it the values that reach down into it. Rows must come in order. */
  apply(row: Row): void {
    const { line, cells } = row;
    while (this.coming.length > 0 && this.coming.at(-1)!.top <= line) this.current.push(this.coming.pop()!);
    if (this.current.length === 0) return;
    this.current = this.current.filter(({ bottom }) => bottom >= line);
    if (this.current.length > 1000) throw new Rejection("The workbook is damaged: its merged ranges overlap");
    for (const range of this.current) {
      if (range.top === line) range.first = row;
      cells.fill("", range.left + Number(range.top === line), range.right + 1);
    }
    if (!cells.some(Boolean)) return;
    for (const { first, left } of this.current) {
      if (!first || first === row || left >= first.cells.length) continue;
      while (cells.length < left) cells.push("");
      cells[left] = first.cells[left];
      (row.badNumbers ??= new Map()).set(left, SHARED);
      const bad = first.badCells?.get(left);
      if (bad) (row.badCells ??= new Map()).set(left, bad);
    }
  }
}
