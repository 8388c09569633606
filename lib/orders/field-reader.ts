/** Turns the text that a mapper finds in a record into the Order's values, or into problems that name the place. */
import type { Decimal } from "../formats/decimal.ts";
import { BadValue } from "../formats/bad-value.ts";
import { withinLength } from "../formats/codes.ts";
import { Fields } from "../formats/fields.ts";
import type { PlacedRecord } from "../formats/format.ts";
import type { Field, LoadedMapper } from "./mapper.ts";
import { formatMoney, isCurrency, roundMoney, withoutCurrencySign } from "./money.ts";
import type { OrderLine } from "./order.ts";

const MAX_DESCRIPTION_LENGTH = 100_000;

export class FieldReader extends Fields<Field, LoadedMapper> {
  orderId(record: PlacedRecord): string | undefined {
    return this.code(record, "orderId", "an order number");
  }

  currency(record: PlacedRecord): string | undefined {
    return this.read(record, "currency", (text) => {
      if (isCurrency(text)) return text;
      if (isCurrency(text.toUpperCase())) return text.toUpperCase();
      return new BadValue(`${text ? "is not" : "is empty, but needs"} a currency code, such as USD or EUR`);
    });
  }

  /** Undefined, with no problem, if the field is empty. */
  optionalNumber(record: PlacedRecord, field: Field, currency?: string): Decimal | undefined {
    return this.text(record, field) === "" ? undefined : this.amount(record, field, currency);
  }

  line(record: PlacedRecord, currency: string): { line: OrderLine; total: Decimal } | undefined {
    const problemsBefore = this.problems.length;
    const sku = this.code(record, "sku", "a product code");
    const description = this.read(record, "description", (text) => withinLength(text, MAX_DESCRIPTION_LENGTH), true);
    const quantity = this.number(record, "quantity");
    const price = this.amount(record, "unitPrice", currency);
    const per = this.optionalNumber(record, "priceQuantity");
    const statedTotal = this.optionalNumber(record, "lineTotal", currency);
    if (quantity?.isNegative) this.complain(record, "quantity", "is negative; a quantity must be 0 or more");
    if (per && !per.gt(0)) this.complain(record, "priceQuantity", "must be more than 0");
    if (!sku || !quantity || !price || this.problems.length > problemsBefore) return undefined;

    // Divided last, so that 3 at 10.00 per 3 come to exactly 10.00.
    const amount = per ? quantity.times(price).div(per) : quantity.times(price);
    const total = roundMoney(statedTotal ?? amount, currency);
    const unitPrice = formatMoney(per && !per.eq(1) ? price.div(per) : price, currency);
    const lineTotal = formatMoney(total, currency);
    return {
      line: { sku, description: description || null, quantity: quantity.toFixed(), unitPrice, lineTotal },
      total,
    };
  }

  private amount(record: PlacedRecord, field: Field, currency?: string): Decimal | undefined {
    return this.number(
      record,
      field,
      (text) => currency ? withoutCurrencySign(text, currency) : text,
    );
  }
}
