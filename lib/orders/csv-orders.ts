import type { Content } from "../formats/content.ts";
import { CsvFile, type CsvRow, isTotalsLabel } from "../formats/csv.ts";
import { FieldReader, type PlacedRecord } from "./field-reader.ts";
import type { Field, LoadedMapper } from "./mapper.ts";
import type { OrderPiece } from "./order.ts";
import { LINES_PER_BATCH, OrderBuilder } from "./order-builder.ts";
import type { ReadOptions } from "./read.ts";

class RowRecord implements PlacedRecord {
  readonly line: number;

  constructor(private file: CsvFile, private row: CsvRow) {
    this.line = row.line;
  }

  text = (column: string): string => this.file.cell(this.row, column);
  only = this.text;

  all(): never[] {
    return [];
  }

  lineOf(): number {
    return this.line;
  }
}

/** Each row is a line, with its order's fields beside it. */
export async function* csvOrders(
  content: Content,
  mapper: LoadedMapper,
  { encoding, skip_bad_rows }: ReadOptions,
): AsyncGenerator<OrderPiece[], OrderBuilder> {
  const columns = (fields: Field[]): string[] =>
    fields.map((field) => mapper.fields[field]).filter((source) => typeof source === "string");
  const required = [...new Set(columns(Object.keys(mapper.fields) as Field[]))];
  await using file = await CsvFile.open(content, {
    required,
    filled: columns(["sku", "quantity", "unitPrice"]),
    encoding,
  });
  using builder = new OrderBuilder(new FieldReader(mapper, file.header.delimiter === ";"), skip_bad_rows);
  const { fields } = builder;
  // A row with no order number belongs to the order above it, if the row above could be read.
  let orderId: string | undefined;
  let rowsHeld = 0;
  for await (const rows of file.batches()) {
    for (const row of rows) {
      const record = new RowRecord(file, row);
      const fault = row.fault ?? totalsFault(fields, record, row);
      if (fault) {
        builder.badRow([{ line: row.line, message: fault }]);
        orderId = undefined;
        continue;
      }
      fields.numbers.notice(row.cells);
      if (!orderId || fields.text(record, "orderId") !== "") orderId = fields.code(record, "orderId");
      builder.line(record, builder.order(record, orderId));
    }
    // A stretch of blank rows yields too, so that the store's transaction does not stand idle.
    if (rows.length > 0 && (rowsHeld += rows.length) < LINES_PER_BATCH) continue;
    rowsHeld = 0;
    yield builder.takePieces();
  }
  yield builder.takePieces();
  builder.finish();
  return builder;
}

function totalsFault(fields: FieldReader, record: RowRecord, { cells }: CsvRow): string | undefined {
  const label = cells.find(isTotalsLabel);
  const isTotals = label &&
    (fields.text(record, "orderId") === label || ["", label].includes(fields.text(record, "sku") as string));
  return isTotals ? `this is a totals row (${JSON.stringify(label)}), not an order line; remove it` : undefined;
}
