/** Finds the rows whose cells may not stand under their headings, though each cell by itself would be read. */
import { CutShort, describeProblem } from "../../errors.ts";
import { counted } from "../../text.ts";
import type { CsvRow } from "./csv-rows.ts";
import type { Headings } from "./headings.ts";
import { isFigures } from "../numbers.ts";

/** Two cells, joined by a comma: 1,50 or 1.250,50 or 1,250.50. */
const SPLIT_NUMBER = /^-?(?:(?:\d+|\d{1,3}(?:\.\d{3})+),\d+|\d{1,3},\d{3}\.\d+)$/;

/** Judges one file's rows, each by the headings and by what the file's other rows look like. */
export class RowShapes {
  private readonly width: number;
  /** The lengths of rows that cannot hold a split number, and so show how the file is written. */
  private readonly soundLengths = new Set<number>();
  private fullRow?: string[];
  private hasShortRows = false;

  /** No row leaves the columns in `filled` empty. */
  constructor(
    private readonly headings: Headings,
    private readonly delimiter: string,
    private readonly filled: number[],
  ) {
    this.width = headings.line ? headings.names.findLastIndex(Boolean) + 1 : headings.names.length;
  }

  /** Show it a whole batch before asking about any of its rows. */
  learn(cells: string[]): void {
    if (cells.length >= this.width) this.fullRow ??= cells;
    const isNewLength = cells.length > this.headings.names.length && !this.soundLengths.has(cells.length);
    if (!isNewLength || this.overflows(cells)) return;
    if (!this.maySplitNumber(cells.slice(0, this.width))) this.soundLengths.add(cells.length);
  }

  faultOf({ cells, line, lastLine, isOpenEnded }: CsvRow): string | undefined {
    if (cells.length > this.width && this.isTooLong(cells)) {
      return `${this.count(cells)}; a value that holds ${JSON.stringify(this.delimiter)} must be in quotes`;
    }
    if (lastLine > line && cells.some((_, index) => this.swallowsRows(cells, index))) {
      return `a quote is not closed until line ${lastLine}; put the whole value in quotes, and write a quote inside it as ""`;
    }
    if (cells.length >= this.width) return;
    if (isOpenEnded && !this.hasShortRows) {
      const message = `${this.count(cells)}, and no line break; the file may be cut short`;
      throw new CutShort(describeProblem({ line, message }));
    }
    if (this.lacksInnerCell(cells)) return `${this.count(cells)}; a cell that is left empty still needs its separator`;
    this.hasShortRows = true;
  }

  private count({ length }: string[]): string {
    const what = this.headings.line ? "heading" : "column";
    return `the row has ${counted(length, "cell")} for ${counted(this.width, what)}`;
  }

  private overflows(cells: string[]): boolean {
    return cells.findLastIndex(Boolean) >= this.width;
  }

  /** An unquoted 1,50 fills no extra cell if it pushes out an empty one, and then looks like a trailing separator. */
  private isTooLong(cells: string[]): boolean {
    if (this.overflows(cells)) return true;
    return cells.length > this.headings.names.length && !this.soundLengths.has(cells.length);
  }

  /** Whether the row would make as much sense with two of its cells read as one number. */
  private maySplitNumber(cells: string[]): boolean {
    return this.delimiter === "," && cells.some((cell, index) => {
      const number = `${cell},${cells[index + 1]}`;
      if (!SPLIT_NUMBER.test(number)) return false;
      const joined = cells.toSpliced(index, 2, number);
      return this.filled.every((column) => joined[column] && (isFigures(joined[column]) || !isFigures(cells[column])));
    });
  }

  /** Programs leave off empty last cells, but a person may leave out one in the middle. */
  private lacksInnerCell(cells: string[]): boolean {
    const model = this.fullRow;
    if (!model || areAlike(cells, model)) return false;
    return cells.some((_, index) => areAlike(cells.toSpliced(index, 0, ""), model));
  }

  /** A stray quote makes one cell of the rest of its row, any rows between, and the start of a later one. */
  private swallowsRows(cells: string[], index: number): boolean {
    const lines = cells[index].split("\n").map((line) => line.split(this.delimiter).map((cell) => cell.trim()));
    if (lines.length === 1) return false;
    const [first, last] = [lines[0], lines.at(-1)!];
    if (first.length === this.width - index && last.length === index + 1) return true;
    const [before, after] = [cells.slice(0, index), cells.slice(index + 1)];
    const endsLikeRow = first.some((_, at) => at > 0 && areAlike(first.slice(at, at + this.width), after)) &&
      first.slice(1).some(isFigures);
    return first.length >= this.width - index && last.length > index && endsLikeRow && areAlike(before, last);
  }
}

/** Wherever both have something, they agree on whether it is figures. */
function areAlike(cells: string[], others: string[]): boolean {
  return cells.every((cell, index) => !cell || !others[index] || isFigures(cell) === isFigures(others[index]));
}
