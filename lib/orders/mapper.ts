/** A mapper says where a supplier's file holds each field of the Order. */
import * as v from "valibot";
import {
  type Layout,
  mapperError,
  type Notation,
  type Source,
  type TableFormat,
  type TableLayout,
  type TreeFormat,
} from "../formats/mapper.ts";
import { checkMapper, checkPaths, importMapper, mapperSchema, source } from "../settings/mapper.ts";
import { text } from "../settings/values.ts";
import { isCurrency } from "./money.ts";

export type { Source, SourceRecord } from "../formats/mapper.ts";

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
  & { supplier: string; fields: Fields }
  & (TableLayout & { format: TableFormat } | Notation & { format: TreeFormat; order: string; lines: string });

/** A mapper that has been checked, and the file that messages should name. */
export type LoadedMapper = Layout & { supplier: string; fields: Fields; order?: string; lines?: string };

const keys = {
  supplier: v.pipe(text, v.maxLength(100, "must be a short code")),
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

const schema = mapperSchema(keys, { order: text, lines: text });

export async function loadMapper(file: string): Promise<LoadedMapper> {
  const mapper = checkMapper<Mapper>(await importMapper(file), schema, file) as LoadedMapper;
  checkCurrency(mapper);
  await checkPaths(mapper, { order: mapper.order, lines: mapper.lines });
  return mapper;
}

function checkCurrency(mapper: LoadedMapper): void {
  const { currency } = mapper.fields;
  if (typeof currency === "object" && "value" in currency && !isCurrency(String(currency.value).toUpperCase())) {
    throw mapperError(mapper, "fields.currency", 'must be an ISO 4217 code, such as { value: "USD" }');
  }
  if (typeof currency === "string" && isCurrency(currency)) {
    throw mapperError(
      mapper,
      "fields.currency",
      `names a column or path; for a constant, write { value: "${currency}" }`,
    );
  }
}
