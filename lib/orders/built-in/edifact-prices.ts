/** How EDIFACT states money: net and gross prices, and allowances and charges. */
import type { Decimal } from "../../formats/decimal.ts";
import { quote } from "../../text.ts";
import type { SourceRecord } from "../mapper.ts";
import { decimal, meaning, only, refuse, signed } from "./common.ts";
import { IS_INVOICED } from "./x12-prices.ts";

/** Element 5125: the net price, the price for the calculation, and the gross price. */
const CHARGED_PRICES = ["PRI[1='AAA']", "PRI[1='CAL']", "PRI[1='AAB']"];
const INFORMATION_PRICES = ["AAD", "AAE", "AAF", "INF"];
const IS_CHARGE = { A: false, C: true };

/** The PRI segment that the line's amount comes from. */
export function chargedPrice(line: SourceRecord): SourceRecord | undefined {
  for (const path of CHARGED_PRICES) {
    const price = single(line, path);
    if (price) return price;
  }
  const other = line.all("PRI").find((price) => !INFORMATION_PRICES.includes(price.text("1")));
  if (other) refuse(`is of the kind ${quote(other.text("1"))}, which is not handled`);
}

/** The QTY or PRI at a path. Several must agree on their value. */
export function single(line: SourceRecord, path: string): SourceRecord | undefined {
  const found = line.all(path);
  if (found.length > 1) only(line, `${path}/1.2`);
  return found.at(0);
}

/** The signed amounts of an order's or a line's own ALC groups. A lone percentage is taken of `base`. */
export function allowancesOf(record: SourceRecord, base?: Decimal): Decimal[] {
  const groups = record.all("ALC").filter((alc) =>
    alc.text("1") !== "N" && meaning(IS_INVOICED, alc.text("3"), "the settlement in ALC")
  );
  return groups.map((alc) => {
    const isCharge = meaning(IS_CHARGE, alc.text("1"), "the kind of ALC");
    const [amount, percent] = [only(alc, "MOA[1='8' or 1='23' or 1='204']/1.2"), only(alc, "PCD/1.2")];
    if (amount) return signed(decimal(amount), isCharge);
    if (percent && base && groups.length === 1) return signed(base.times(decimal(percent)).div(100), isCharge);
    refuse("has an ALC that states no amount in MOA, which is not handled");
  });
}
