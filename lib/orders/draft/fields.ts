/** Proposes a source for each of an order's fields, and keeps only the guesses that the sample does not speak against. */
import { Rejection } from "../../errors.ts";
import type { Document } from "../../formats/content.ts";
import { choicesOf, decimalMarkOf, type Proposal, sourceOf } from "../../formats/draft/code.ts";
import { type Column, isNumber } from "../../formats/draft/guess.ts";
import { MAX_SAMPLE_RECORDS } from "../../formats/draft/table-sample.ts";
import { Fields } from "../../formats/fields.ts";
import type { PlacedRecord } from "../../formats/format.ts";
import { type Lines, onlyCounts, PriceTest } from "./evidence.ts";
import { fits, guess, type GuessedField } from "./guess.ts";
import type { Sample } from "./sample.ts";

export interface ProposedFields {
  fields: Record<string, Proposal>;
  /** Optional fields that the reader may want. */
  suggestions: Record<string, Proposal>;
  /** The sample's values of those that are dates, and numbers. */
  dates: string[];
  numbers: string[];
}

export async function proposeFields(document: Document, sample: Sample, encoding?: string): Promise<ProposedFields> {
  const taken = new Map<string, Column>();
  const unused = (columns: Column[]): Column[] => columns.filter((column) => ![...taken.values()].includes(column));
  const valuesOf = (...fields: string[]): string[] => fields.flatMap((field) => taken.get(field)?.values ?? []);
  function take(field: string, column: Column, note?: string): Proposal {
    taken.set(field, column);
    return { value: sourceOf(column), note };
  }
  function required(field: GuessedField, columns: Column[], ...others: string[]): Proposal {
    const found = guess(field, unused(columns));
    if (found.length === 1) return take(field, found[0]);
    const possible = unused(columns).filter(({ values }) => values.some((value) => fits(field, value)));
    const choices = [...choicesOf(found.length > 0 ? found : possible), ...others];
    return { question: choices.join(" or ") || "the sample seems to lack it" };
  }
  function optional(field: GuessedField, columns: Column[]): Proposal {
    return guess(field, unused(columns)).length > 0 ? required(field, columns) : {};
  }

  const { orderColumns, lineColumns } = sample;
  const inName = /\d{3}/.test(document.name) ? ["a part of the file's name, such as { fileName: /(\\d+)/ }"] : [];
  const orderId = required("orderId", orderColumns, ...inName);
  const orderDate = required("orderDate", orderColumns);
  const currency = required("currency", orderColumns, 'a constant such as { value: "USD" }');
  const lines = await linesOf(document, sample, taken.get("orderId"), encoding);
  const sku = required("sku", lineColumns.filter((column) => !onlyCounts(column, lines)));
  const description = optional("description", lineColumns.filter((column) => !isOfOrder(column, lines, taken)));
  const quantity = required("quantity", lineColumns);
  const priceQuantity = optional("priceQuantity", lineColumns);

  const mark = decimalMarkOf(
    unused(lineColumns).filter(({ values }) => values.every(isNumber)).flatMap(({ values }) => values),
  );
  const test = taken.has("quantity") &&
    new PriceTest(lines, mark.value ?? ".", taken.get("quantity")!, taken.get("priceQuantity"));
  const { price, note, question, orderTotal } = test
    ? test.verdict(guess("unitPrice", unused(lineColumns)), unused(lineColumns), unused(orderColumns))
    : {};
  const unitPrice = price
    ? take("unitPrice", price, note)
    : question
    ? { question }
    : required("unitPrice", lineColumns);
  const lineTotal = optional("lineTotal", lineColumns);
  lineTotal.note = "stored as it is stated; without it, quantity times price";
  const suggest = (field: GuessedField, columns: Column[]): Proposal => ({ value: optional(field, columns).value });
  const numbers = valuesOf("quantity", "unitPrice", "lineTotal");
  return {
    dates: valuesOf("orderDate"),
    // Workbooks and trees keep their numbers with a point, unless they hold text that shows a comma.
    numbers: /csv|fixed/.test(sample.layout.format) || numbers.some((text) => text.includes(",")) ? numbers : [],
    fields: { orderId, orderDate, currency, sku, description, quantity, unitPrice, priceQuantity, lineTotal },
    suggestions: {
      orderTotal: {
        value: orderTotal && sourceOf(orderTotal),
        note: "a control sum, which holds for the sample",
      },
      deliveryDate: suggest("deliveryDate", orderColumns),
      unit: suggest("unit", lineColumns),
    },
  };
}

/** Whether a column says the same as the order's number, or the same for all of an order's different products. */
function isOfOrder(column: Column, lines: Lines, taken: Map<string, Column>): boolean {
  const distinct = (some: Lines, of?: Column): number => new Set(some.map(({ line }) => of && line.get(of))).size;
  const orders = [...Map.groupBy(lines, ({ order }) => order).values()];
  const mixed = orders.filter((order) => distinct(order, taken.get("sku")) > 1);
  return (lines.length > 0 && lines.every(({ line, order }) => line.get(column) === order)) ||
    (mixed.length > 0 && mixed.every((order) => distinct(order, column) === 1));
}

/** A file that cannot be read gives the lines before its fault, and the draft's result names the fault. */
async function linesOf(document: Document, sample: Sample, orderId?: Column, encoding?: string): Promise<Lines> {
  const { order: records, lines: linePath, ...layout } = sample.layout;
  // The columns also tell which of a workbook's sheets is meant.
  const fields = Object.fromEntries(sample.lineColumns.map(({ source }) => [source, source]));
  const file = new Fields({ ...layout, file: "the draft", fields }, document);
  const textsOf = (record: PlacedRecord, columns: Column[]): Map<Column, string> =>
    new Map(
      columns.map((
        column,
      ) => [column, column.label === undefined ? String(record.only(column.source)) : column.values[0]]),
    );
  const lines: Lines = [];
  let [head, order, heads] = [new Map<Column, string>(), "", 0];
  try {
    for await (const batch of file.batches({ filled: [], records, lines: linePath, encoding })) {
      for (const record of batch) {
        if (record.role !== "line") head = textsOf(record, sample.orderColumns);
        order = (orderId && head.get(orderId)) || (record.role === "head" ? String(++heads) : order);
        if (record.role === "head" || record.fault) continue;
        // The last order may go on, and then its total would not add up.
        if (lines.length >= MAX_SAMPLE_RECORDS) {
          return order === lines[0].order ? lines : lines.filter((line) => line.order !== order);
        }
        lines.push({ order, head, line: textsOf(record, sample.lineColumns) });
      }
    }
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
  }
  return lines;
}
