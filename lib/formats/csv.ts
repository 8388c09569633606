import { counted } from "../errors.ts";
import type { Content } from "./content.ts";
import { findHeader, type Header, headingKey, missingColumns, repeatedHeading } from "./csv-header.ts";
import { parseRecords } from "./csv-records.ts";
import { countLineEnds, textOf } from "./text.ts";

const HEADER_SEARCH_LENGTH = 60_000;
const TOTALS_LABEL = /^(?:(?:sub|grand|order)[- ]?)?(?:totals?|sum|summe|gesamt(?:summe)?|totaal|totale)\s*:?$/i;
/** DOS programs end a file with Ctrl-Z. */
const END_OF_FILE_MARK = "\x1a";

export interface CsvRow {
  /** The line on which the row starts. */
  line: number;
  /** Trimmed. A short row lacks its last cells. */
  cells: string[];
  /** Why the cells cannot be trusted to stand under their headings. */
  fault?: string;
}

export interface CsvOptions {
  /** The headings that mark the header row. The file is rejected if one is missing. */
  required: string[];
  /** Columns that no row leaves empty. */
  filled?: string[];
  encoding?: string;
}

/** A CSV file as people save it, read as a stream. Use it with `await using`. */
export class CsvFile implements AsyncDisposable {
  private indexes = new Map<string, number>();
  private width: number;
  private lastMayBeEmpty: boolean;

  private constructor(
    readonly header: Header,
    private start: string,
    private rest: AsyncGenerator<string>,
    filled: string[],
  ) {
    this.width = header.headings.findLastIndex(Boolean) + 1;
    this.lastMayBeEmpty = !filled.map(headingKey).includes(headingKey(header.headings[this.width - 1]));
  }

  static async open(content: Content, { required, filled = required, encoding }: CsvOptions): Promise<CsvFile> {
    const texts = textOf(content, encoding);
    try {
      let start = "";
      while (start.length < HEADER_SEARCH_LENGTH) {
        const { value, done } = await texts.next();
        if (done) break;
        start += value;
      }
      const header = findHeader(start, required);
      const headerLength = start.split("\n", header.nextLine - 1).join("\n").length + 1;
      const file = new CsvFile(header, start.slice(headerLength), texts, filled);
      for (const name of required) file.indexOf(name);
      return file;
    } catch (error) {
      await texts.return(undefined);
      throw error;
    }
  }

  /** The value in a column, named in any letter case and spacing. The file is rejected if there is no such column. */
  cell(row: CsvRow, column: string): string {
    return row.cells[this.indexes.get(column) ?? this.indexOf(column)] ?? "";
  }

  /** The rows that are not blank, some hundreds at a time. */
  async *batches(): AsyncGenerator<CsvRow[]> {
    let nextLine = this.header.nextLine;
    for await (const records of parseRecords(this.body(), this.header.delimiter, () => nextLine)) {
      const rows: CsvRow[] = [];
      for (const record of records) {
        const line = nextLine++;
        for (const cell of record) nextLine += countLineEnds(cell);
        const cells = record.map((cell) => cell.trim());
        if (cells.every((cell) => cell === "" || cell === END_OF_FILE_MARK)) continue;
        rows.push({ line, cells, fault: this.faultOf(cells, nextLine - line > 1) });
      }
      yield rows;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.rest.return(undefined);
  }

  private async *body(): AsyncGenerator<string> {
    yield this.start;
    yield* this.rest;
  }

  private indexOf(column: string): number {
    const { headings } = this.header;
    const matches = headings.filter((heading) => headingKey(heading) === headingKey(column));
    if (matches.length === 0) throw missingColumns(this.header, [column]);
    if (matches.length > 1) throw repeatedHeading(this.header, matches[1]);
    return this.indexes.set(column, headings.indexOf(matches[0])).get(column)!;
  }

  private faultOf(cells: string[], spansLines: boolean): string | undefined {
    const { headings, delimiter } = this.header;
    if (cells.length > this.width && (cells.findLastIndex(Boolean) >= this.width || this.hidesSplitNumber(cells))) {
      return `the row has ${cells.length} cells for ${counted(this.width, "heading")}; ` +
        `a value that holds ${JSON.stringify(delimiter)} must be in quotes`;
    }
    if (headings.every((heading, index) => heading === (cells[index] ?? ""))) {
      return "the row repeats the headings; send one table in each file";
    }
    if (spansLines && cells.some((cell, index) => this.swallowsRows(cell, index))) {
      return 'a quote is not closed until a later row; put the whole value in quotes, and write a quote inside it as ""';
    }
  }

  /** An unquoted 1,50 fills no extra cell if it pushes out an empty last one. */
  private hidesSplitNumber(cells: string[]): boolean {
    return this.lastMayBeEmpty && this.header.delimiter === "," && cells.length > this.header.headings.length &&
      cells[this.width - 1] !== "" &&
      cells.some((cell, index) => /^-?[\d.]+$/.test(cell) && /^\d+(\.\d+)?$/.test(cells[index + 1] ?? ""));
  }

  /** A stray quote makes one cell of the rest of its row and the start of a later one. */
  private swallowsRows(cell: string, index: number): boolean {
    const widths = cell.split("\n").map((line) => line.split(this.header.delimiter).length);
    return widths.length > 1 && widths[0] === this.width - index && widths.at(-1) === index + 1;
  }
}

/** Whether a cell that should hold a code says "Total" instead. */
export function isTotalsLabel(cell: string): boolean {
  return TOTALS_LABEL.test(cell);
}
