/** The only module that knows the CSV library. */
import { CsvError, type Options, parse as createParser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { Rejection } from "../errors.ts";

const MAX_ROW_LENGTH = 1_000_000;

const OPTIONS: Options = {
  record_delimiter: "\n",
  relax_column_count: true,
  // For inches: 12" pizza.
  relax_quotes: true,
  trim: true,
  max_record_size: MAX_ROW_LENGTH,
};

/** Undefined if the text does not begin with a record in this dialect. */
export function parseFirstRecord(text: string, delimiter: string): string[] | undefined {
  try {
    return parse(text, { ...OPTIONS, delimiter, to: 1 })[0];
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
}

/** The records in each piece of text, blank lines included. `nextLine` gives the line of the next one, for an error. */
export async function* parseRecords(
  texts: AsyncIterable<string>,
  delimiter: string,
  nextLine: () => number,
): AsyncGenerator<string[][]> {
  const parser = createParser({ ...OPTIONS, delimiter });
  let records: string[][] = [];
  // Taken as they are made: a stream would drop the records that it holds when a later one fails.
  parser.push = (record) => {
    // Otherwise the library builds an error, only to drop it, for each record that is not as wide as the first.
    Object.assign(parser.info, { records: 0 });
    return !record || records.push(record) > 0;
  };
  parser.on("error", () => {});
  async function* step(send: (done: (error?: Error | null) => void) => void): AsyncGenerator<string[][]> {
    const error = await new Promise<Error | null | undefined>(send);
    yield records;
    records = [];
    if (error) throw error instanceof CsvError ? Rejection.of({ line: nextLine(), message: explain(error) }) : error;
  }
  let runLength = 0;
  for await (const text of texts) {
    // The library's own limit does not count separators.
    runLength = text.includes("\n") ? text.length - text.lastIndexOf("\n") : runLength + text.length;
    if (runLength > MAX_ROW_LENGTH) throw Rejection.of({ line: nextLine(), message: TOO_LONG });
    if (text !== "") yield* step((done) => parser.write(text, done));
  }
  yield* step((done) => parser.end(done));
}

const TOO_LONG = `the row is longer than ${MAX_ROW_LENGTH} characters, or a quote in it is never closed`;

function explain({ code }: CsvError): string {
  if (code === "CSV_MAX_RECORD_SIZE") return TOO_LONG;
  if (code === "CSV_QUOTE_NOT_CLOSED") return "a quote is opened and never closed; the file may be cut short";
  return 'text follows a closing quote; put the whole value in quotes, and write each quote inside it as ""';
}
