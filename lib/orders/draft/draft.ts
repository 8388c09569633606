import { basename } from "node:path";
import { BadValue } from "../../formats/bad-value.ts";
import { readDate } from "../../formats/dates.ts";
import { NumberReader } from "../../formats/numbers.ts";
import { type Column, guess, type GuessedField, LINE_FIELDS, ORDER_FIELDS } from "./guess.ts";
import { readSample } from "./sample.ts";

const OPTIONAL: GuessedField[] = ["description", "priceQuantity", "lineTotal"];
const MAX_SUGGESTIONS = 8;

/** The text of a mapper. What it could not decide is marked UNDECIDED, and left so that the mapper will not load. */
export async function draftMapper(path: string, encoding?: string): Promise<string> {
  const { layout, orderColumns, lineColumns } = await readSample({ path }, encoding);
  const taken = new Map<GuessedField, Column>();
  const unused = (columns: Column[]): Column[] => columns.filter((column) => ![...taken.values()].includes(column));
  const fields = [...ORDER_FIELDS, ...LINE_FIELDS].map((field, index) => {
    const columns = index < ORDER_FIELDS.length ? orderColumns : lineColumns;
    const sources = guess(field, unused(columns));
    if (sources.length === 1) taken.set(field, columns.find(({ source }) => source === sources[0])!);
    return { field, sources, columns };
  });
  const valuesOf = (...fields: GuessedField[]): string[] => fields.flatMap((field) => taken.get(field)?.values ?? []);
  const supplier = basename(path).match(/\p{L}+/u)?.[0].toUpperCase() ?? "SUPPLIER";
  return [
    "export default {",
    `  supplier: ${literal(supplier)}, // from the file's name; choose the code that orders will be stored under`,
    ...Object.entries(layout).map(([key, value]) => `  ${key}: ${literal(value)},`),
    ...dateOrderLine(valuesOf("orderDate")),
    ...decimalMarkLine(valuesOf("quantity", "unitPrice")),
    "  fields: {",
    ...fields.flatMap(({ field, sources, columns }) => fieldLine(field, sources, unused(columns))),
    "  },",
    "};",
  ].join("\n");
}

function fieldLine(field: GuessedField, sources: string[], unused: Column[]): string[] {
  const note = field === "lineTotal" ? " // stored as it is stated; without it, quantity times price" : "";
  if (sources.length === 1) return [`    ${field}: ${literal(sources[0])},${note}`];
  if (OPTIONAL.includes(field) && sources.length === 0) return [];
  const choices = (sources.length > 0 ? sources : unused.map(({ source }) => source)).slice(0, MAX_SUGGESTIONS).map(
    literal,
  );
  if (field === "currency") choices.push('a constant such as { value: "USD" }');
  return [`    ${field}: "", // UNDECIDED: ${choices.join(" or ") || "the sample seems to lack it"}`];
}

function dateOrderLine(values: string[]): string[] {
  const orders = (["DMY", "MDY"] as const).filter((dateOrder) =>
    values.every((value) => !(readDate(value, { dateOrder, setting: "" }) instanceof BadValue))
  );
  if (orders.length === 1) return [`  dateOrder: "${orders[0]}",`];
  const needsOrder = values.some((value) => /^\d\d?[-/]\d\d?[-/]/.test(value));
  return needsOrder ? ['  dateOrder: "", // UNDECIDED: "DMY" or "MDY"; ask the supplier'] : [];
}

function decimalMarkLine(values: string[]): string[] {
  const marks = ([".", ","] as const).filter((decimalMark) =>
    values.every((value) => !(new NumberReader({ decimalMark, setting: "" }).read(value) instanceof BadValue))
  );
  if (!values.some((value) => value.includes(","))) return [];
  return [
    marks.length === 1
      ? `  decimalMark: "${marks[0]}",`
      : '  decimalMark: "", // UNDECIDED: "." or ","; ask the supplier',
  ];
}

/** The sample's text ends up in code, and JSON leaves two of JavaScript's line ends as they are. */
function literal(text: string): string {
  return JSON.stringify(text).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`);
}
