/** Reads a file through a mapper: its records, and their fields as values or as problems that name the place. */
// @ts-types="@types/big.js"
import type Big from "big.js";
import { type Place, type Problem, type Problems, reasonOf, Rejection } from "../errors.ts";
import { BadValue } from "./bad-value.ts";
import type { Document } from "./content.ts";
import { readDate } from "./dates.ts";
import type { Findings, PlacedRecord, Wanted } from "./format.ts";
import { formatNamed } from "./formats.ts";
import { type FieldMapper, mapperError, type Source, type SourceRecord } from "./mapper.ts";
import { NumberReader } from "./numbers.ts";

const MAX_CODE_LENGTH = 200;
const MAPPER_SETTINGS = { dateOrder: "the mapper's dateOrder", decimalMark: "the mapper's decimalMark" };

/** For one file. A method that returns undefined has added to `problems`, unless the field is optional. */
export class Fields<Field extends string, Mapper extends FieldMapper<Field> = FieldMapper<Field>> {
  readonly findings: Findings = { suggestsDecimalComma: false, cells: new Map(), isEmptyDay: false, notes: [] };
  readonly numbers: NumberReader;
  /** The caller takes these after each record. */
  problems: Problem[] = [];
  private lastDate?: [text: string, date: string | BadValue];

  /** `settings` are what messages call the mapper's `dateOrder` and `decimalMark`. */
  constructor(readonly mapper: Mapper, private document: Document, private settings = MAPPER_SETTINGS) {
    this.numbers = new NumberReader({ decimalMark: mapper.decimalMark, setting: settings.decimalMark });
  }

  /** The file's records. Read each one's fields before taking the next. No row leaves the fields in `filled` empty. */
  async *batches(
    { filled, ...wanted }: Pick<Wanted, "records" | "lines" | "encoding"> & { filled: Field[] },
  ): AsyncGenerator<Iterable<PlacedRecord>> {
    const sources = Object.values<Source | undefined>(this.mapper.fields);
    const format = await formatNamed(this.mapper.format);
    yield* format.read(this.document, this.mapper, {
      ...wanted,
      paths: [...new Set(sources.filter((source) => typeof source === "string"))],
      filled: filled.map((field): Source | undefined => this.mapper.fields[field]).filter((path) =>
        typeof path === "string"
      ),
      cells: sources.flatMap((source) => typeof source === "object" && "cell" in source ? source.cell : []),
    }, this.findings);
  }

  /** Numbers that could be read in two ways. Ask after the last record. */
  doubts(): Problems {
    return this.numbers.doubts(this.findings.suggestsDecimalComma);
  }

  /** The field as written; "" if it is empty or not mapped. With `takesFirst`, a path may match several values. */
  text(record: PlacedRecord, field: Field, takesFirst = false): string | BadValue {
    const source: Source | undefined = this.mapper.fields[field];
    if (source === undefined) return "";
    if (typeof source === "string") return takesFirst ? record.text(source) : record.only(source);
    if (typeof source === "function") return this.call(source, record, field);
    if ("value" in source) return this.written(source.value);
    return "cell" in source ? this.findings.cells.get(source.cell) ?? "" : this.inName(source.fileName);
  }

  /** The field as `parse` reads its text. */
  read<T>(
    record: PlacedRecord,
    field: Field,
    parse: (text: string) => T | BadValue,
    takesFirst = false,
  ): T | undefined {
    const text = this.text(record, field, takesFirst);
    const value = text instanceof BadValue ? text : parse(text);
    if (!(value instanceof BadValue)) return value;
    this.complain(record, field, value.message);
  }

  /** A key that is kept as written. `what` is for a message: "a product code". */
  code(record: PlacedRecord, field: Field, what: string): string | undefined {
    return this.read(record, field, (text) => {
      if (text === "") return new BadValue(`is empty, but needs ${what}`);
      if (/\p{Cc}/u.test(text)) return new BadValue("holds a line break or a control character");
      return withinLength(text, MAX_CODE_LENGTH);
    });
  }

  date(record: PlacedRecord, field: Field): string | undefined {
    return this.read(record, field, (text) => {
      if (this.lastDate?.[0] !== text) {
        this.lastDate = [text, readDate(text, { dateOrder: this.mapper.dateOrder, setting: this.settings.dateOrder })];
      }
      return this.lastDate[1];
    });
  }

  /** `strip` takes off what may stand beside the digits. */
  number(record: PlacedRecord, field: Field, strip?: (text: string) => string): Big | undefined {
    return this.read(record, field, (text) => this.numbers.read(strip?.(text) || text, this.place(record, field)));
  }

  complain(record: PlacedRecord, field: Field, message: string): void {
    const text = this.text(record, field);
    this.problems.push({ ...this.place(record, field), value: typeof text === "string" ? text : undefined, message });
  }

  place(record: PlacedRecord, field: Field): Place {
    const source: Source | undefined = this.mapper.fields[field];
    if (typeof source === "string") return { column: source, ...record.placeOf(source) };
    if (typeof source === "object" && "cell" in source) return { at: `cell ${source.cell}`, column: field };
    return { ...record.placeOf(), column: field };
  }

  private inName(pattern: RegExp): string | BadValue {
    const match = new RegExp(pattern).exec(this.document.name);
    return match?.[match.length > 1 ? 1 : 0] || new BadValue(`is not in the file's name, which must match ${pattern}`);
  }

  private call(source: (record: SourceRecord) => unknown, record: PlacedRecord, field: Field): string | BadValue {
    try {
      const value = source(record) ?? "";
      if (typeof value === "string" || typeof value === "number") return this.written(value);
      if (typeof value === "object" && "reject" in value) return new BadValue(String(value.reject));
      throw new Error('it must return text, a number or { reject: "why" }');
    } catch (error) {
      if (error instanceof Rejection) throw error;
      const { at = `line ${record.line}` } = record.placeOf();
      throw mapperError(this.mapper, `fields.${field}`, `failed on ${at} of the file: ${reasonOf(error)}`);
    }
  }

  /** A mapper's own value, as a file would have it. */
  private written(value: string | number): string | BadValue {
    if (typeof value === "number") return String(value).replace(".", this.mapper.decimalMark ?? ".");
    return value.includes("\0") ? new BadValue("holds a NUL character") : value.toWellFormed().trim();
  }
}

export function withinLength(text: string, limit: number): string | BadValue {
  return text.length <= limit ? text : new BadValue(`is longer than the limit of ${limit} characters`);
}
