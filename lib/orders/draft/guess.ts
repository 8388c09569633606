/** Proposes a source for each field, from what a sample calls its columns and from what they hold. */
import { BadValue } from "../../formats/bad-value.ts";
import { headingKey } from "../../formats/tables/headings.ts";
import { DATE_ORDERS, readDate } from "../../formats/dates.ts";
import { NumberReader } from "../../formats/numbers.ts";
import { isCurrency } from "../money.ts";

/** A CSV column or an XML path, with some of its values. */
export interface Column {
  source: string;
  values: string[];
}

export const ORDER_FIELDS = ["orderId", "orderDate", "currency"] as const;
export const LINE_FIELDS = ["sku", "description", "quantity", "unitPrice", "priceQuantity", "lineTotal"] as const;
export type GuessedField = (typeof ORDER_FIELDS | typeof LINE_FIELDS)[number];

interface Rule {
  /** Tried on the source without its punctuation, the surest first. */
  names: RegExp[];
  unless?: RegExp;
  fits(value: string): boolean;
  /** Only this field has such values, so they are enough. */
  isKnownByValue?: boolean;
}

const isAnything = (): boolean => true;

const RULES: Record<GuessedField, Rule> = {
  orderId: {
    names: [
      /(order|po|bestell(ung)?s?|auftrags?|commande)(id|no|nr|num|number|nummer|ref|reference)$/,
      /^(purchase)?(order|po)$|(document|header)(id|no|number)$|^(id|no|number|ref|reference)$|belnr$/,
    ],
    unless: /line|item|sales/,
    fits: isAnything,
  },
  orderDate: {
    names: [/(order|po|issue|bestell)(date|datum)|ordered/, /date|datum|created/],
    unless: /deliver|liefer|ship|due|valid|expir|requested/,
    fits: isDate,
    isKnownByValue: true,
  },
  currency: {
    names: [/^(document)?currency(code)?$|ordercurrency/, /curr|ccy|curcy|w(ä|ae)hrung/],
    fits: (value) => isCurrency(value.toUpperCase()),
    isKnownByValue: true,
  },
  sku: {
    names: [
      /sku$|(seller|supplier|vendor)s?(item|part|assigned|product)(identification)?(id|no|number|code)$/,
      /(item|product|article|artikel|part|material|stock|art)(id|no|nr|num|number|nummer|code|ref)$|^code$|idtnr$/,
      /^(item|product|article|artikel|ean|gtin|upc)$/,
    ],
    unless: /line|postal|scheme/,
    fits: isAnything,
  },
  description: {
    names: [
      /^(item|product|article)?(name|title)$|productname$/,
      /desc(r|ription)?$|bezeichnung|beschreibung|text$/,
      /^(item|product)$/,
    ],
    fits: (value) => !isNumber(value),
  },
  quantity: {
    names: [
      /^(order(ed)?)?(qty|quantity|units|menge|anzahl|pieces|pcs|count)(ordered)?$|requestedquantity$/,
      /qty|quantit/,
    ],
    unless: /bas(e|is)|pack|price/,
    fits: isNumber,
  },
  unitPrice: {
    names: [/unit(price|cost)|net.*price|priceamount$|each|einzelpreis|vprei$/, /price|preis|prix|cost|rate$/],
    unless: /total|gross|gesamt|quantity|allowance|tax/,
    fits: isNumber,
  },
  priceQuantity: {
    names: [/net.*basisquantity$/, /price(unit|per|quantity|basequantity)$|peinh$|preiseinheit/],
    fits: isNumber,
  },
  lineTotal: { names: [/line(total|extension)?amount$|linetotal$|netwr$/], fits: isNumber },
};

/** The sources that suit the field best: none, one, or several that nothing tells apart. */
export function guess(field: GuessedField, columns: Column[]): string[] {
  const { names, unless, fits, isKnownByValue } = RULES[field];
  const fitting = columns.filter(({ source, values }) =>
    !unless?.test(headingKey(source)) && values.filter(fits).length > values.length / 2
  );
  for (const name of [...names, ...(isKnownByValue ? [/^/] : [])]) {
    const sources = fitting.map(({ source }) => source).filter((source) => name.test(headingKey(source)));
    const depth = Math.min(...sources.map(depthOf));
    if (sources.length > 0) return sources.filter((source) => depthOf(source) === depth);
  }
  return [];
}

function depthOf(source: string): number {
  return source.split("/").length;
}

function isDate(value: string): boolean {
  return DATE_ORDERS.some((dateOrder) => !(readDate(value, { dateOrder, setting: "" }) instanceof BadValue));
}

function isNumber(value: string): boolean {
  const digits = value.replace(/\p{Sc}/u, "").trim();
  return ([".", ","] as const).some((decimalMark) =>
    !(new NumberReader({ decimalMark, setting: "" }).read(digits) instanceof BadValue)
  );
}
