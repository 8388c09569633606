/** A sheet's rows, with each cell as the text that its user sees. */
import { Rejection } from "../../errors.ts";
import { BadValue } from "../bad-value.ts";
import type { DecimalMark } from "../numbers.ts";
import { type NumberContext, plain } from "./number-styles.ts";
import { cellAt, MAX_ROW_LENGTH, type Row } from "./row.ts";
import type { Sheet, Workbook } from "./workbook.ts";
import { type Attributes, damaged, isTrue, type Listener, RichText, unescaped, walk } from "./workbook-xml.ts";

const MAX_COLUMNS = 1000;
const NOT_CALCULATED = new BadValue(
  "is a formula that has not been calculated; open the workbook in a spreadsheet, recalculate it, and save it again",
);
const EITHER_READING = /^[1-9]\d{0,2}\.\d{3}$/;
const UNCLEAR_TEXT = new BadValue(
  "is text, in which the point may mark thousands; enter it as a number, or set the mapper's decimalMark",
);

export interface SheetRow extends Row {
  isHidden: boolean;
}

/** The rows that the sheet has written, some hundreds at a time. */
export async function* sheetRows(
  workbook: Workbook,
  sheet: Sheet,
  decimalMark?: DecimalMark,
): AsyncGenerator<SheetRow[]> {
  const reader = new RowReader(workbook, decimalMark);
  for await (const _ of walk(sheet.part, reader)) yield reader.rows.splice(0);
}

class RowReader implements Listener {
  readonly rows: SheetRow[] = [];
  private readonly context: NumberContext;
  private readonly runs = new RichText();
  private row: SheetRow = { line: 0, cells: [], isHidden: false };
  private rowLength = 0;
  private column = -1;
  private cell: Attributes = {};
  private value?: string;
  private isFormula = false;
  private isInRow = false;

  constructor(private readonly workbook: Workbook, private readonly decimalMark?: DecimalMark) {
    this.context = { countsFrom1904: workbook.countsFrom1904, decimalMark: decimalMark ?? "." };
  }

  open(name: string, attributes: Attributes): void {
    if (name === "c") {
      this.column = attributes.r ? cellAt(attributes.r).column : this.column + 1;
      this.cell = attributes;
      this.value = undefined;
      this.isFormula = false;
    } else if (name === "row") this.beginRow(attributes);
    else if (name === "f") this.isFormula = true;
    else this.runs.open(name);
  }

  close(name: string, text: string): void {
    if (!this.isInRow) return;
    if (name === "v") this.value = text;
    else if (name === "c") this.addCell(this.textOfCell());
    else if (name === "is") this.value = this.runs.take();
    else if (name !== "row") this.runs.close(name, text);
    else {
      this.rows.push(this.row);
      this.isInRow = false;
    }
  }

  private beginRow({ r, hidden, ht }: Attributes): void {
    const line = r ? Number(r) : this.row.line + 1;
    if (!(line > this.row.line)) throw damaged(`its row ${r} is out of order`);
    this.row = { line, cells: [], isHidden: isTrue(hidden) || (ht !== undefined && Number(ht) === 0) };
    [this.column, this.rowLength, this.isInRow] = [-1, 0, true];
  }

  private textOfCell(): string | BadValue {
    const { value = "", cell: { t: type = "n", s: style = 0 }, workbook } = this;
    if (this.isFormula && this.lacksResult(type)) return NOT_CALCULATED;
    if (value === "" || type === "inlineStr") return value;
    if (type === "s") {
      return workbook.strings[Number(value)] ?? new BadValue("refers to a text that the workbook lacks");
    }
    if (type === "e") return new BadValue(`shows the error ${value}`);
    if (type === "b") return isTrue(value) ? "TRUE" : "FALSE";
    if (type === "d") return value.replace(/T00:00:00(\.0+)?Z?$|^T/, "").replace("T", " ");
    if (type !== "n") return unescaped(value);
    const number = Number(value);
    if (!Number.isFinite(number)) return new BadValue("holds something that is not a number");
    return (workbook.styles[Number(style)] ?? plain)(number, this.context);
  }

  /** Libraries write a formula with no value, or with a 0 that they ask the spreadsheet to replace. */
  private lacksResult(type: string): boolean {
    const { value, workbook: { awaitsCalculation } } = this;
    if (value === undefined || value === "") return value === undefined || type !== "str" || awaitsCalculation;
    return awaitsCalculation && Number(value) === 0;
  }

  private addCell(text: string | BadValue): void {
    if (text === "") return;
    const { row, column } = this;
    if (column < row.cells.length) throw damaged(`the cells of its row ${row.line} are out of order`);
    if (column >= MAX_COLUMNS) throw new Rejection(`Row ${row.line} goes past the limit of ${MAX_COLUMNS} columns`);
    while (row.cells.length < column) row.cells.push("");
    row.cells.push(text instanceof BadValue ? "" : text);
    if (text instanceof BadValue) return void (row.badCells ??= new Map()).set(column, text);
    if ((this.rowLength += text.length) > MAX_ROW_LENGTH) {
      throw new Rejection(`Row ${row.line} is longer than the limit of ${MAX_ROW_LENGTH} characters`);
    }
    const isText = (this.cell.t ?? "n") !== "n";
    if (isText && !this.decimalMark && EITHER_READING.test(text)) {
      (row.badNumbers ??= new Map()).set(column, UNCLEAR_TEXT);
    }
  }
}
