import { type Place, Rejection } from "../../errors.ts";
import { BadValue } from "../bad-value.ts";
import type { PlacedRecord } from "../format.ts";
import type { Headings } from "./headings.ts";

export const MAX_ROW_LENGTH = 1_000_000;
/** DOS programs end a file with Ctrl-Z. */
export const END_OF_FILE_MARK = "\x1a";

export interface Row {
  /** The line on which it starts, or its number in a sheet. */
  line: number;
  /** Trimmed. A short row lacks its last cells. */
  cells: string[];
  /** By column, the cells of a workbook that have no value to trust. */
  badCells?: Map<number, BadValue>;
  /** By column, those whose text is sound but must not be taken for a number. */
  badNumbers?: Map<number, BadValue>;
}

interface Places {
  placeOf(row: Row, column?: number): Place;
}

/** A row under its headings. It also has the columns of the header row above it. */
export class TableRecord implements PlacedRecord {
  readonly role = "row";
  fault?: string;

  constructor(
    private readonly places: Places,
    private readonly headings: Headings,
    private readonly row: Row,
    private readonly header?: TableRecord,
  ) {}

  get line(): number {
    return this.row.line;
  }

  get cells(): string[] {
    return this.row.cells;
  }

  /** It is bound to the row, so that a mapper may write `({ text }) => text("sku")`. */
  get text(): (column: string) => string {
    return (column) => {
      const text = this.only(column);
      if (text instanceof BadValue) throw Rejection.of({ ...this.placeOf(column), column, message: text.message });
      return text;
    };
  }

  all(): never[] {
    return [];
  }

  has(column: string): boolean {
    return this.holderOf(column).headings.has(column);
  }

  only(column: string): string | BadValue {
    const { headings, row } = this.holderOf(column);
    const index = headings.indexOf(column);
    return row.badCells?.get(index) ?? row.cells[index] ?? "";
  }

  whyNoNumber(column: string): BadValue | undefined {
    const { headings, row } = this.holderOf(column);
    return row.badNumbers?.get(headings.indexOf(column));
  }

  placeOf(column?: string): Place {
    if (column === undefined) return this.places.placeOf(this.row);
    const { headings, row } = this.holderOf(column);
    return this.places.placeOf(row, headings.indexOf(column));
  }

  private holderOf(column: string): TableRecord {
    return this.header && !this.headings.has(column) ? this.header : this;
  }
}

/** "B7" is row 7, and the column at index 1. */
export function cellAt(name: string): { line: number; column: number } {
  let [column, at] = [0, 0];
  for (; name[at] >= "A"; at++) column = column * 26 + name.charCodeAt(at) - 64;
  return { line: Number(name.slice(at)), column: column - 1 };
}

export function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + index % 26);
}
