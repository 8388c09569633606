import { Rejection } from "../errors.ts";
import { quote } from "../text.ts";
import { BadValue } from "../formats/bad-value.ts";
import type { Content } from "../formats/content.ts";
import { elementsOf, readXml, type XmlElement } from "../formats/xml.ts";
import { select, textIn } from "../formats/xml-path.ts";
import { FieldReader, type PlacedRecord } from "./field-reader.ts";
import type { LoadedMapper } from "./mapper.ts";
import type { OrderPiece } from "./order.ts";
import { LINES_PER_BATCH, OrderBuilder } from "./order-builder.ts";
import type { ReadOptions } from "./read.ts";

class ElementRecord implements PlacedRecord {
  readonly line: number;

  constructor(private element: XmlElement) {
    this.line = element.line;
  }

  text = (path: string): string => select(this.element, path).slice(0, 1).map(textIn).join();
  all = (path: string): ElementRecord[] => select(this.element, path).map((element) => new ElementRecord(element));

  only(path: string): string | BadValue {
    const [first = "", ...others] = select(this.element, path).map(textIn);
    const other = others.find((text) => text !== first);
    return other === undefined ? first : new BadValue(`has more than one value: ${quote(first)} and ${quote(other)}`);
  }

  lineOf(path: string): number {
    return select(this.element, path)[0]?.line ?? this.line;
  }
}

export async function* xmlOrders(
  content: Content,
  mapper: LoadedMapper & { format: "xml" },
  { encoding, skip_bad_rows }: ReadOptions,
): AsyncGenerator<OrderPiece[], OrderBuilder> {
  const document = await readXml(content, encoding);
  const records = new ElementRecord(document).all(mapper.order);
  if (records.length === 0) {
    throw new Rejection(
      `The file has no order at ${mapper.order}; its root element is <${elementsOf(document)[0].name}>`,
    );
  }
  using builder = new OrderBuilder(new FieldReader(mapper), skip_bad_rows);
  const { fields } = builder;
  let linesRead = 0;
  for (const record of records) {
    const orderId = fields.code(record, "orderId");
    if (orderId && builder.find(orderId)) {
      fields.complain(record, "orderId", "is the number of an earlier order in this file");
    }
    let order = builder.order(record, orderId);
    const lines = record.all(mapper.lines);
    if (lines.length === 0) {
      fields.problems.push({ line: record.line, message: `the order has no lines at ${mapper.lines}` });
    }
    // An order's own fields are no row that could be left out.
    for (const problem of fields.problems.splice(0)) builder.problems.add(problem);
    for (const line of lines) {
      builder.line(line, order);
      if (++linesRead % LINES_PER_BATCH > 0) continue;
      yield builder.takePieces();
      order &&= builder.find(order.orderId);
    }
  }
  yield builder.takePieces();
  builder.finish();
  return builder;
}
