import type { Content } from "./content.ts";
import { findHeader, type Header, headingKey, missingColumns, repeatedHeading } from "./csv-header.ts";
import { parseRecords } from "./csv-records.ts";
import { type RowPlace, RowShapes } from "./csv-shape.ts";
import { countLineEnds, textOf } from "./text.ts";

const HEADER_SEARCH_LENGTH = 60_000;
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
  private shapes: RowShapes;
  /** Known once the text has been read to its end. */
  private endsInMidLine = false;

  private constructor(
    readonly header: Header,
    private start: string,
    private rest: AsyncGenerator<string>,
    filled: string[],
  ) {
    this.shapes = new RowShapes(header, filled.map((column) => this.indexOf(column)));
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
      const rows: (CsvRow & RowPlace)[] = [];
      for (const record of records) {
        const line = nextLine++;
        for (const cell of record) nextLine += countLineEnds(cell);
        const cells = record.map(valueOf);
        if (cells.every((cell) => cell === "" || cell === END_OF_FILE_MARK)) continue;
        const isOpenEnded = this.endsInMidLine && record === records.at(-1);
        rows.push({ line, lastLine: nextLine - 1, isOpenEnded, cells, fault: undefined });
        this.shapes.learn(cells);
      }
      for (const row of rows) row.fault = this.shapes.faultOf(row.cells, row);
      yield rows;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.rest.return(undefined);
  }

  private async *body(): AsyncGenerator<string> {
    let last = this.start;
    yield last;
    for await (const text of this.rest) if (text !== "") yield last = text;
    this.endsInMidLine = !last.endsWith("\n");
  }

  private indexOf(column: string): number {
    const { headings } = this.header;
    const matches = headings.filter((heading) => headingKey(heading) === headingKey(column));
    if (matches.length === 0) throw missingColumns(this.header, [column]);
    if (matches.length > 1) throw repeatedHeading(this.header, matches[1]);
    return this.indexes.set(column, headings.indexOf(matches[0])).get(column)!;
  }
}

/** Exports write ="000731" to keep Excel from dropping the zeros. */
function valueOf(cell: string): string {
  const text = cell.trim();
  return text[0] === "=" ? text.replace(/^="([^"]*)"$/, "$1") : text;
}

export { isTotalsLabel } from "./totals.ts";
