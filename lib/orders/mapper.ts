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
  /** `new` (the default), `replace`, `change`, `cancel` or `skip`. */
  action?: Source;
  orderDate: Source;
  deliveryDate?: Source;
  currency: Source;
  /** Shipping, discounts and the like, as one signed amount. */
  adjustment?: Source;
  /** A control sum: the file is rejected unless the order's lines and adjustment add up to it. */
  orderTotal?: Source;
  lineId?: Source;
  /** In a `change`: `add`, `change` (the default), `delete` or `keep`. */
  lineAction?: Source;
  /** A function may return null for a line that has only a description. */
  sku: Source;
  description?: Source;
  quantity: Source;
  unit?: Source;
  /** Unknown if it is left out, or where a function returns null. */
  unitPrice?: Source;
  /** The price is per this many. */
  priceQuantity?: Source;
  /** As the supplier states it, in place of quantity times price. */
  lineTotal?: Source;
}

export type Level = "order" | "line";
export type Field = keyof Fields | `extra.${Level}.${string}`;

interface OrderKeys {
  supplier: string;
  fields: Fields;
  /** Anything else that is worth keeping, as text. */
  extra?: { [L in Level]?: Record<string, Source> };
}

export type Mapper =
  & OrderKeys
  & (TableLayout & { format: TableFormat } | Notation & { format: TreeFormat; order: string; lines: string });

/** A mapper that has been checked, and the file that messages should name. */
export type LoadedMapper = Layout & OrderKeys & { order?: string; lines?: string };

const named = v.optional(v.record(text, source));

const keys = {
  supplier: v.pipe(text, v.maxLength(100, "must be a short code")),
  fields: v.strictObject({
    orderId: source,
    action: v.optional(source),
    orderDate: source,
    deliveryDate: v.optional(source),
    currency: source,
    adjustment: v.optional(source),
    orderTotal: v.optional(source),
    lineId: v.optional(source),
    lineAction: v.optional(source),
    sku: source,
    description: v.optional(source),
    quantity: source,
    unit: v.optional(source),
    unitPrice: v.optional(source),
    priceQuantity: v.optional(source),
    lineTotal: v.optional(source),
  }),
  extra: v.optional(v.strictObject({ order: named, line: named })),
};

const schema = mapperSchema(keys, { order: text, lines: text });

export async function loadMapper(file: string): Promise<LoadedMapper> {
  const mapper = checkMapper<Mapper>(await importMapper(file), schema, file) as LoadedMapper;
  checkCurrency(mapper);
  await checkPaths(mapper, { order: mapper.order, lines: mapper.lines, ...extraSources(mapper) });
  return mapper;
}

/** The sources under `extra`, by keys such as `extra.order.shipTo`. */
export function extraSources({ extra = {} }: LoadedMapper): Record<string, Source> {
  return Object.fromEntries(
    Object.entries(extra).flatMap(([level, sources = {}]) =>
      Object.entries(sources).map(([name, source]) => [`extra.${level}.${name}`, source])
    ),
  );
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
