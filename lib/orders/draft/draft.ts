/** Drafts a mapper from a sample: it guesses each field, tests the guesses, and shows the orders that result. */
import { basename } from "node:path";
import { Rejection } from "../../errors.ts";
import type { Document } from "../../formats/content.ts";
import { dateOrderOf, decimalMarkOf, literal, type Proposal, proposalLine } from "../../formats/draft/code.ts";
import { counted } from "../../text.ts";
import type { Fields, LoadedMapper } from "../mapper.ts";
import type { Order } from "../order.ts";
import { readOrders } from "../read.ts";
import { proposeFields } from "./fields.ts";
import { readSample } from "./sample.ts";

const MAX_SHOWN_ORDERS = 5;
const MAX_SHOWN_LINES = 10;
/** Stands in for a currency that is undecided. */
const ANY_CURRENCY = "USD";

/** The text of a mapper. What it could not decide is marked UNDECIDED, and left so that the mapper will not load. */
export async function draftMapper(path: string, encoding?: string): Promise<string> {
  const document = { name: basename(path), content: { path } };
  const sample = await readSample(document.content, encoding);
  const { fields, suggestions, dates, numbers } = await proposeFields(document, sample, encoding);
  const keys: Record<string, Proposal> = {
    supplier: {
      value: document.name.match(/\p{L}+/u)?.[0].toUpperCase() ?? "SUPPLIER",
      note: "from the file's name; choose the code that orders will be stored under",
    },
    ...mapValues<unknown, Proposal>(
      { ...sample.layout },
      (value, key) => ({ value, question: sample.questions?.[key] }),
    ),
    dateOrder: dateOrderOf(dates),
    decimalMark: decimalMarkOf(numbers),
  };
  const linesOf = (proposals: Record<string, Proposal>): string[] =>
    Object.entries(proposals).flatMap(([key, proposal]) => proposalLine(key, proposal));
  return [
    "export default {",
    ...linesOf(keys).map((line) => `  ${line}`),
    "  fields: {",
    ...linesOf(fields).map((line) => `    ${line}`),
    ...linesOf(suggestions).map((line) => `    // ${line}`),
    "  },",
    "};",
    "",
    ...(await resultOf(document, keys, fields, encoding)).map((line) =>
      `// ${line.replace(/[\n\r\u2028\u2029]/g, " ")}`
    ),
  ].join("\n");
}

/** What the draft makes of its sample, as far as that can be told while some of it is open. */
async function resultOf(
  document: Document,
  keys: Record<string, Proposal>,
  proposals: Record<string, Proposal>,
  encoding?: string,
): Promise<string[]> {
  const fields: Partial<Fields> = mapValues(proposals, ({ value }) => value);
  const open = (["orderId", "orderDate", "sku", "quantity"] as const).filter((field) => !fields[field]);
  if (open.length > 0) return [`The sample gives no orders until you have settled ${open.join(", ")}.`];
  const mapper = { ...mapValues(keys, ({ value }) => value), file: "the draft" } as LoadedMapper;
  mapper.fields = { ...fields as Fields, currency: fields.currency ?? { value: ANY_CURRENCY } };
  const assumed = Object.entries(keys).filter(([, { question }]) => question).map(([key, { value }]) =>
    ` ${key}: ${literal(value)}`
  );
  const intro = `With this mapper${assumed.length > 0 ? ` and${assumed}` : ""}, the sample`;
  const shown: Order[] = [];
  try {
    const { orders, lines } = await readOrders(document, mapper, { encoding, skip_bad_rows: false }, (pieces) => {
      for (const piece of pieces.filter(({ index }) => index < MAX_SHOWN_ORDERS)) {
        const lines = [...shown[piece.index]?.lines ?? [], ...piece.lines].slice(0, MAX_SHOWN_LINES);
        shown[piece.index] = { ...piece, lines, currency: fields.currency ? piece.currency : "(which currency?)" };
      }
    });
    const isAll = shown.flatMap((order) => order.lines).length === lines;
    return [
      `${intro} gives ${counted(orders, "order")} of ${counted(lines, "line")}${isAll ? "" : ", beginning with"}:`,
      ...shown.flatMap(describe),
    ];
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return [`UNCONFIRMED. ${intro} is rejected: ${error.message}`];
  }
}

function describe({ orderId, orderDate, orderTotal, currency, lines }: Order): string[] {
  return [
    `  ${literal(orderId)} of ${orderDate}: ${orderTotal ?? "?"} ${currency}`,
    ...lines.map(({ sku, description, quantity, unitPrice, lineTotal }) =>
      `    ${[sku, description].filter(Boolean).map(literal).join(" ")}: ${quantity} × ${unitPrice ?? "?"} = ${
        lineTotal ?? "?"
      }`
    ),
  ];
}

function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
