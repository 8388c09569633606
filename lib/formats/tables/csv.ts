/** CSV as people save it: any of the usual separators, with title lines above the headings. */
import { CutShort, Rejection } from "../../errors.ts";
import type { Wanted } from "../format.ts";
import type { Layout } from "../mapper.ts";
import { textOf } from "../text.ts";
import { type CsvRow, CsvRows } from "./csv-rows.ts";
import { RowShapes } from "./csv-shapes.ts";
import { bestHeadings, Headings, MAX_TITLE_LINES } from "./headings.ts";
import { END_OF_FILE_MARK } from "./row.ts";
import { type Grid, type OpenGrid, tableFormat } from "./table.ts";

/** A comma is last, since in a tie it is more likely to be a decimal mark than the others are to be text. */
const DELIMITERS = [";", "\t", "|", ","];
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t|]*$/i;
const START_LENGTH = 60_000;

/** Where the table begins, and how it is written. */
interface Beginning {
  headings: Headings;
  delimiter: string;
  /** The line of its first row. */
  firstLine: number;
}

export const openCsv: OpenGrid = async ({ content }, layout, wanted, findings) => {
  await using stack = new AsyncDisposableStack();
  const texts = stack.use(textOf(content, wanted.encoding));
  let start = "";
  for (let next; start.length < START_LENGTH && !(next = await texts.next()).done;) start += next.value;
  const lines = start.split("\n", MAX_TITLE_LINES + 1);
  const { headings, delimiter, firstLine } = beginningOf(lines, layout, wanted);
  findings.suggestsDecimalComma = delimiter !== ",";
  const shapes = new RowShapes(headings, delimiter, wanted.filled.map((column) => headings.indexOf(column)));
  const resources = stack.move();

  const grid: Grid = {
    headings,
    top: wanted.cells.length > 0 ? topRows(lines.slice(0, headings.line && headings.line - 1), delimiter, layout) : [],
    async *batches() {
      const cutter = new CsvRows(delimiter, layout.quote, firstLine);
      function* batch(text: string, isLast = false): Generator<CsvRow[]> {
        const { rows, error } = cutter.take(text, isLast);
        const filled = rows.filter(({ cells }) => cells.some((cell) => cell !== "" && cell !== END_OF_FILE_MARK));
        for (const { cells } of filled) shapes.learn(cells);
        yield filled;
        if (error) throw error;
      }
      const bodyStart = start.split("\n", firstLine - 1).reduce((length, line) => length + line.length + 1, 0);
      grid.endsInMidLine = bodyStart > start.length;
      yield* batch(start.slice(bodyStart));
      for await (const text of texts) yield* batch(text);
      yield* batch("", true);
    },
    placeOf: ({ line }) => ({ line }),
    faultOf: (row) => shapes.faultOf(row as CsvRow),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
  return grid;
};

export default tableFormat(openCsv);

function beginningOf(lines: string[], layout: Layout, { paths }: Wanted): Beginning {
  if (!lines.some((line) => line.trim())) throw new CutShort("The file is empty");
  if (layout.columns) return withoutHeadings(lines, new Headings(layout.columns), layout);
  const found = bestHeadings(candidates(lines, layout), paths);
  if (!found) throw new Rejection("The file has no row of headings");
  const missing = found.headings.missing(paths);
  if (missing.length > 0) throw found.headings.lacking(missing);
  found.headings.assertDistinct();
  return found;
}

/** Each line as it would read with each separator that it holds. */
function* candidates(lines: string[], layout: Layout): Generator<Beginning> {
  let delimiters = DELIMITERS;
  for (const [index, text] of lines.entries()) {
    const declared = text.match(SEPARATOR_LINE)?.[1];
    if (declared) delimiters = [declared];
    const isQuoted = layout.quote !== false && text.includes('"');
    const present = delimiters.filter((delimiter) => isQuoted || text.includes(delimiter));
    for (const delimiter of declared ? [] : present.length > 0 ? present.toReversed() : delimiters.slice(-1)) {
      // A heading in quotes may go on in the next line.
      const [row] = rowsOf(isQuoted ? lines.slice(index) : [text], delimiter, layout);
      if (!row?.cells.some(Boolean)) continue;
      yield { headings: new Headings(row.cells, index + 1), delimiter, firstLine: index + 1 + row.lastLine };
    }
  }
}

/** The separator is the one that gives most rows as many cells as the mapper has columns. */
function withoutHeadings(lines: string[], headings: Headings, layout: Layout): Beginning {
  const declared = lines[0].match(SEPARATOR_LINE)?.[1];
  if (declared) return { headings, delimiter: declared, firstLine: 2 };
  const scores = DELIMITERS.map((delimiter) => {
    const widths = rowsOf(lines, delimiter, layout).map(({ cells }) => cells.length);
    return widths.reduce((score, width) => score + Number(width > 1) + Number(width === headings.names.length), 0);
  });
  return { headings, delimiter: DELIMITERS[scores.indexOf(Math.max(...scores))], firstLine: 1 };
}

/** A spreadsheet does not show a `sep=` line. */
function topRows(lines: string[], delimiter: string, layout: Layout): CsvRow[] {
  return rowsOf(lines, delimiter, layout).slice(SEPARATOR_LINE.test(lines[0]) ? 1 : 0);
}

function rowsOf(lines: string[], delimiter: string, { quote }: Layout): CsvRow[] {
  return new CsvRows(delimiter, quote).take(lines.map((line) => `${line}\n`).join("")).rows;
}
