import type { Place } from "../errors.ts";
import { CsvFile, type CsvRow } from "./csv.ts";
import type { Format, PlacedRecord } from "./format.ts";

class RowRecord implements PlacedRecord {
  readonly role = "row";
  readonly line: number;
  readonly cells: string[];
  readonly fault?: string;

  constructor(private file: CsvFile, private row: CsvRow) {
    this.line = row.line;
    this.cells = row.cells;
    this.fault = row.fault;
  }

  text = (column: string): string => this.file.cell(this.row, column);
  only = this.text;

  all(): never[] {
    return [];
  }

  placeOf(): Place {
    return { line: this.line };
  }
}

export default {
  async *read({ content }, _layout, { paths, filled, encoding }, findings) {
    await using file = await CsvFile.open(content, { required: paths, filled, encoding });
    findings.suggestsDecimalComma = file.header.delimiter !== ",";
    for await (const rows of file.batches()) yield rows.map((row) => new RowRecord(file, row));
  },
} satisfies Format;
