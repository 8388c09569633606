/** A mapper says where a supplier's file holds each field of the Order. */
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import { DATE_ORDERS, type DateOrder } from "../formats/dates.ts";
import type { DecimalMark } from "../formats/numbers.ts";
import { reasonOf, SettingsError } from "../errors.ts";
import { describeIssue } from "../settings/issues.ts";
import { text } from "../settings/values.ts";
import { isCurrency } from "./money.ts";

/** A CSV row or an XML element, as a mapper's function sees it. */
export interface SourceRecord {
  /** The trimmed text of a column, or of the first match of a path; "" if nothing matches. */
  text(path: string): string;
  /** Every element that the path matches. A CSV row has none. */
  all(path: string): SourceRecord[];
}

/** `{ reject: "why" }` says that the record is at fault. */
type Value = string | number | null | undefined | { reject: string };

/** A path or column name, a constant, or a function of the record. */
export type Source = string | { value: string | number } | ((record: SourceRecord) => Value);

export interface Fields {
  orderId: Source;
  orderDate: Source;
  currency: Source;
  /** A control sum: the file is rejected unless the order's lines add up to it. */
  orderTotal?: Source;
  sku: Source;
  description?: Source;
  quantity: Source;
  unitPrice: Source;
  /** The price is per this many. */
  priceQuantity?: Source;
  /** As the supplier states it, in place of quantity times price. */
  lineTotal?: Source;
}

export type Field = keyof Fields;

export type Mapper =
  & { supplier: string; dateOrder?: DateOrder; decimalMark?: DecimalMark; fields: Fields }
  & ({ format: "csv" } | { format: "xml"; order: string; lines: string });

/** A mapper that has been checked, and the file that messages should name. */
export type LoadedMapper = Mapper & { file: string };

const source = v.union(
  [text, v.strictObject({ value: v.union([text, v.number()]) }), v.function()],
  'must be a path or column name, a constant such as { value: "USD" }, or a function of the record',
);

const common = {
  supplier: v.pipe(text, v.maxLength(100, "must be a short code")),
  dateOrder: v.optional(v.picklist(DATE_ORDERS, 'must be "DMY", "MDY" or "YMD"')),
  decimalMark: v.optional(v.picklist([".", ","], 'must be "." or ","')),
  fields: v.strictObject({
    orderId: source,
    orderDate: source,
    currency: source,
    orderTotal: v.optional(source),
    sku: source,
    description: v.optional(source),
    quantity: source,
    unitPrice: source,
    priceQuantity: v.optional(source),
    lineTotal: v.optional(source),
  }),
};

const schema = v.variant("format", [
  v.strictObject({ ...common, format: v.literal("csv") }),
  v.strictObject({ ...common, format: v.literal("xml"), order: text, lines: text }),
], 'must be "csv" or "xml"');

export async function loadMapper(file: string): Promise<LoadedMapper> {
  const module = await import(pathToFileURL(file).href).catch((cause) => {
    throw new SettingsError(
      `${file}: the mapper cannot be loaded: ${reasonOf(stripVTControlCharacters(String(cause)))}`,
    );
  });
  if (!module.default) throw new SettingsError(`${file}: the mapper must be the default export: export default { … }`);
  const { issues } = v.safeParse(schema, module.default);
  if (issues) throw new SettingsError(`${file}: ${issues.map((issue) => describeIssue(issue)).join("; ")}`);
  const mapper: LoadedMapper = { ...module.default, file };
  await checkSources(mapper);
  return mapper;
}

export function mapperError({ file }: LoadedMapper, key: string, complaint: string): SettingsError {
  return new SettingsError(`${file}: ${key} ${complaint}`);
}

async function checkSources(mapper: LoadedMapper): Promise<void> {
  const { currency } = mapper.fields;
  if (typeof currency === "object" && !isCurrency(String(currency.value).toUpperCase())) {
    throw mapperError(mapper, "fields.currency", 'must be an ISO 4217 code, such as { value: "USD" }');
  }
  if (typeof currency === "string" && isCurrency(currency)) {
    throw mapperError(
      mapper,
      "fields.currency",
      `names a column or path; for a constant, write { value: "${currency}" }`,
    );
  }
  if (mapper.format !== "xml") return;
  const { compilePath } = await import("../formats/xml-path.ts");
  const fields = Object.entries(mapper.fields).map(([field, source]) => [`fields.${field}`, source]);
  for (const [key, path] of [["order", mapper.order], ["lines", mapper.lines], ...fields]) {
    try {
      if (typeof path === "string") compilePath(path);
    } catch (error) {
      throw mapperError(mapper, key, `is wrong: ${reasonOf(error)}`);
    }
  }
}
