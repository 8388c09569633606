/** How X12 states money: the basis of a unit price, and allowances and charges. */
import type { Decimal } from "../../formats/decimal.ts";
import { quote } from "../../text.ts";
import type { SourceRecord } from "../mapper.ts";
import { decimal, meaning, refuse, signed } from "./common.ts";

/** Element 639: for how many a price is, and of which unit if the code names one. */
const BASES: Record<string, { per: number; unit?: string }> = Object.fromEntries(
  ([
    ["PE TE QE RE WE LE", 1],
    ["PN", 10],
    ["PD TD RD WD LD", 12],
    ["HP TC QH RC WC LC", 100],
    ["TP TM QS RM WM LM", 1000],
    ["TT", 10_000],
    ["HT", 100_000],
    ["PP", 1, "LB"],
    ["PO", 1, "OZ"],
    ["PT", 1, "TN"],
    ["PG", 1, "GR"],
    ["PK", 1, "KG"],
    ["PL", 1, "LT"],
    ["PY", 1, "YD"],
    ["PF", 1, "FT"],
    ["HF", 100, "FT"],
    ["TF", 1000, "FT"],
  ] as const).flatMap(([codes, per, unit]) => codes.split(" ").map((code) => [code, { per, unit }])),
);
/** These say what kind of price it is, which is then for one of the unit ordered. */
const PRICE_KINDS = new Set([
  "",
  ..."UM AP CA CP CT DI DR DS ES FX NC NE NQ NS NT PQ PR PV QT RT ST TB VQ WH".split(" "),
]);
const PIECES_IN = new Map([["DZ", 12], ["HU", 100], ["GS", 144], ["TH", 1000]]);
/** Element 355: bag, bundle, box, case, cassette (often written for case), carton, crate, pack, package and pallet. */
const PACKAGES = new Set("BG BD BX CA CS CT CR PH PK PL".split(" "));

const IS_CHARGE = { A: false, C: true };
/** Element 331, and EDIFACT's 4471 without the zero: whether the amount is on the invoice or is settled apart. */
export const IS_INVOICED = { "": true, 1: false, 2: true, 4: false, 5: false, 6: true, 15: false };
const TAX = "H850";

/** Senders differ on whether "per each" on a case means each case, or each piece in it. */
export function mayCountPieces(basis: string, unit: string): boolean {
  return PACKAGES.has(unit) && Object.hasOwn(BASES, basis) && !BASES[basis].unit;
}

/** For how many of the units ordered the price is. */
export function priceQuantity(basis: string, unit: string): string {
  if (PRICE_KINDS.has(basis)) return "";
  const { per, unit: pricedUnit = unit } = meaning(BASES, basis, "the basis of the unit price");
  const count = per / (PIECES_IN.get(unit) ?? 1);
  if (pricedUnit === unit && Number.isInteger(count)) return String(count);
  refuse(`has the basis ${quote(basis)}, in another unit than the quantity (${quote(unit)}), and is not converted`);
}

/** The signed amounts of an order's or a line's own SAC segments. */
export function allowancesOf(record: SourceRecord): Decimal[] {
  if (record.has("ITA")) refuse("has an ITA segment, which is not handled");
  return record.all("SAC").flatMap((sac) => {
    if (sac.text("1") === "N" || sac.text("2") === TAX) return [];
    if (!meaning(IS_INVOICED, sac.text("12").replace(/^0/, ""), "the method of handling in SAC12")) return [];
    const cents = sac.text("5");
    if (cents === "") refuse("has a SAC with no amount in SAC05; a rate or a percentage alone is not handled");
    if (!/^-?\d+$/.test(cents)) refuse(`has ${quote(cents)} in SAC05, which takes digits with two implied decimals`);
    return signed(decimal(cents).div(100), meaning(IS_CHARGE, sac.text("1"), "SAC01"));
  });
}
