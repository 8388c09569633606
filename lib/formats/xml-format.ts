import { type Place, Rejection } from "../errors.ts";
import { quote } from "../text.ts";
import { BadValue } from "./bad-value.ts";
import type { Format, PlacedRecord } from "./format.ts";
import { elementsOf, readXml, type XmlElement } from "./xml.ts";
import { compilePath, select, textIn } from "./xml-path.ts";

const RECORDS_PER_BATCH = 500;

class ElementRecord implements PlacedRecord {
  readonly line: number;

  constructor(private element: XmlElement, readonly role: "head" | "line" = "line") {
    this.line = element.line;
  }

  text = (path: string): string => select(this.element, path).slice(0, 1).map(textIn).join();
  all = (path: string): ElementRecord[] => select(this.element, path).map((element) => new ElementRecord(element));

  only(path: string): string | BadValue {
    const [first = "", ...others] = select(this.element, path).map(textIn);
    const other = others.find((text) => text !== first);
    return other === undefined ? first : new BadValue(`has more than one value: ${quote(first)} and ${quote(other)}`);
  }

  placeOf(path = "."): Place {
    return { line: select(this.element, path)[0]?.line ?? this.line };
  }
}

export default {
  checkPath: compilePath,

  async *read({ content }, _layout, { records: path = "*", lines, encoding }) {
    const document = await readXml(content, encoding);
    const heads = select(document, path).map((element) => new ElementRecord(element, "head"));
    if (heads.length === 0) {
      throw new Rejection(`The file has no order at ${path}; its root element is <${elementsOf(document)[0].name}>`);
    }
    const records = heads.flatMap((head) => [head, ...(lines ? head.all(lines) : [])]);
    for (let at = 0; at < records.length; at += RECORDS_PER_BATCH) yield records.slice(at, at + RECORDS_PER_BATCH);
  },
} satisfies Format;
