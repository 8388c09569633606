/** X12's 850, a purchase order, and 860, which carries only the lines that change. */
import { remembered } from "../../formats/sources.ts";
import { quote } from "../../text.ts";
import type { SourceRecord } from "../mapper.ts";
import {
  builtIn,
  codeOf,
  decimal,
  first,
  isoDate,
  joined,
  lineAmount,
  meaning,
  refuse,
  sameCurrency,
  sum,
} from "./common.ts";
import { allowancesOf, mayCountPieces, priceQuantity } from "./x12-prices.ts";

/** Element 353. An 850 that says "change" does not say whether its lines are all of the order's. */
const ORDER_PURPOSES = { "00": "new", "06": "new", "07": "new", "05": "replace", "01": "cancel", "03": "cancel" };
const CHANGE_PURPOSES = { "00": "change", "04": "change", "01": "cancel", "03": "cancel" };
/** Element 670. */
const LINE_ACTIONS = {
  AI: "add",
  DI: "delete",
  NC: "keep",
  CA: "change",
  CT: "change",
  PC: "change",
  PQ: "change",
  QD: "change",
  QI: "change",
  RQ: "change",
  RZ: "change",
};
const KEEPS_QUANTITY = ["CT", "PC", "DI"];

const GTINS = ["UP", "EN", "UK", "UA", "IB"];
const BUYER_CODES = ["BP", "IN", "SK", "CB", "PI"];
const SKUS = ["VN", "VP", "VC", ...GTINS, ...BUYER_CODES, "MG"];
/** Where each qualifier of a product code stands in PO1, and in POC. */
const CODE_PLACES = [6, 8].map((start) =>
  Array.from({ length: 10 }, (_, n) => [`${start + 2 * n}`, `${start + 2 * n + 1}`])
);

/** A line is a POC, whose elements after the quantity stand two places later than PO1's. */
const isChange = remembered((line: SourceRecord) => line.text("../1") === "860");
const unitOf = (line: SourceRecord): string => line.text(isChange(line) ? "5.1" : "3");
const basisOf = (line: SourceRecord): string => line.text(isChange(line) ? "7" : "5");
const codesOf = remembered(allCodes);
const deliveryDateOf = (record: SourceRecord): string => isoDate(first(record, "DTM[1='002']/2", "SCH[5='002']/6"));
const shipToOf = (record: SourceRecord): string =>
  joined(record.all("N1[1='ST']").at(0), "2", "N2/1", "N3/1", "N3/2", "N4/3", "N4/1", "N4/2", "N4/4");

export default builtIn({
  format: "x12",
  order: "/ISA/GS/ST[1='850' or 1='860']",
  lines: "PO1 | POC",
  fields: {
    test: (order) => String(order.text("../../15") !== "P"),
    action: (order) =>
      order.text("1") === "850"
        ? meaning(ORDER_PURPOSES, order.text("BEG/1"), "the purpose in BEG01")
        : meaning(CHANGE_PURPOSES, order.text("BCH/1"), "the purpose in BCH01"),
    orderId: "BEG/3 | BCH/3",
    orderDate: (order) => isoDate(first(order, "BEG/5", "BCH/6")),
    currency: "CUR/2",
    deliveryDate: deliveryDateOf,
    adjustment: (order) => sum(allowancesOf(order)),
    orderTotal: totalOf,

    lineId: "1",
    lineAction: (line) => isChange(line) ? meaning(LINE_ACTIONS, line.text("2"), "the type of change in POC02") : "",
    sku: (line) => codeOf(codesOf(line), SKUS) || null,
    description: (line) => line.all("PID/5").map((part) => part.text(".")).join(" "),
    quantity: quantityOf,
    unit: unitOf,
    unitPrice: priceOf,
    priceQuantity: priceQuantityOf,
    lineTotal(line) {
      const allowances = allowancesOf(line);
      if (allowances.length === 0) return "";
      return sum([
        lineAmount(quantityOf(line), priceOf(line), priceQuantityOf(line)),
        ...allowances,
      ]);
    },
  },
  extra: {
    order: {
      buyerReference: (order) => first(order, "REF[1='CR']/2", "REF[1='CO']/2"),
      release: "BEG/4 | BCH/4",
      shipTo: shipToOf,
      shipToId: (order) => order.text("N1[1='ST']/4"),
    },
    line: {
      gtin: (line) => codeOf(codesOf(line), GTINS),
      buyerCode: (line) => codeOf(codesOf(line), BUYER_CODES),
      deliveryDate: deliveryDateOf,
      shipTo: shipToOf,
    },
  },
});

/** Senders differ on whether the total covers the order's charges and tax, and in an 860 on what it totals. */
function totalOf(order: SourceRecord): string {
  return order.text("1") === "850" && !order.has("SAC | TXI")
    ? first(order, "CTT/AMT[1='TT']/2", "CTT/AMT[1='1']/2")
    : "";
}

function priceQuantityOf(line: SourceRecord): string {
  const [basis, unit] = [basisOf(line), unitOf(line)];
  // A stated total checks our reading, which is by the package.
  if (mayCountPieces(basis, unit) && !totalOf(line.all("..")[0])) {
    refuse(`has the basis ${quote(basis)} for a quantity in ${unit}, so it could be for a piece or a package`);
  }
  return priceQuantity(basis, unit);
}

function allCodes(line: SourceRecord): [string, string][] {
  const codes: [string, string][] = [];
  for (const [qualifierPlace, codePlace] of CODE_PLACES[Number(isChange(line))]) {
    const qualifier = line.text(qualifierPlace);
    if (qualifier) codes.push([qualifier, line.text(codePlace)]);
  }
  return codes;
}

/** Partners put the new quantity in POC03, or the old one there and the new one, or the difference, in POC04. */
function quantityOf(line: SourceRecord): string {
  if (!isChange(line)) return line.text("2");
  const [type, ordered, left] = [line.text("2"), line.text("3"), line.text("4")];
  if (KEEPS_QUANTITY.includes(type)) return "";
  if (left === "" || (ordered !== "" && decimal(ordered).eq(decimal(left)))) return ordered;
  if (type === "AI" && decimal(ordered || "0").times(decimal(left)).eq(0)) {
    return sum([decimal(ordered || "0"), decimal(left)]);
  }
  refuse(
    `is ${ordered || "empty"} in POC03 and ${left} in POC04, and the standard does not say which is the new quantity`,
  );
}

function priceOf(line: SourceRecord): string | null {
  if (line.has("CUR")) sameCurrency(line.text("../CUR/2"), line.text("CUR/2"));
  if (line.all("SLN[3='A' or 8='A']/6").some((price) => !decimal(price.text(".")).eq(0))) {
    refuse("has a sub-line (SLN) whose price is added to it, which is not handled");
  }
  if (["NC", "NS"].includes(basisOf(line))) return "0";
  return line.text(isChange(line) ? "6" : "4") || null;
}
