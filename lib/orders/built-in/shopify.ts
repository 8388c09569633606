/** Shopify's orders: the admin's CSV export, and the JSON of the REST API and of webhooks. Tax is not added. */
import type { Decimal } from "../../formats/decimal.ts";
import type { SourceRecord } from "../mapper.ts";
import { builtIn, controlSum, decimal, first, joined, refuse, sum } from "./common.ts";

/** Apps that export in Shopify's layout often leave columns out. */
const optional = (record: SourceRecord, path: string): string => record.has(path) ? record.text(path) : "";
const amountAt = (record: SourceRecord, path: string): Decimal => decimal(optional(record, path) || "0");

/** An order's own columns are filled on its first row alone. */
const onFirstRow = (read: (row: SourceRecord) => string) => (row: SourceRecord): string =>
  (optional(row, "Total") || optional(row, "Subtotal")) && read(row);
const csvAdjustment = (row: SourceRecord): Decimal => amountAt(row, "Shipping").minus(amountAt(row, "Discount Amount"));

export default builtIn({
  format: "csv",
  fields: {
    action: onFirstRow((row) => optional(row, "Cancelled at") ? "cancel" : "new"),
    orderId: "Name",
    orderDate: "Created at",
    currency: (row) => optional(row, "Currency"),
    adjustment: onFirstRow((row) => csvAdjustment(row).toString()),
    // Subtotal has had the discount taken off, unless that is on the shipping. Total, with or without tax, tells which.
    orderTotal: onFirstRow((row) => {
      const [subtotal, total] = [amountAt(row, "Subtotal"), amountAt(row, "Total")];
      const [usual, other] = [subtotal.plus(amountAt(row, "Shipping")), subtotal.plus(csvAdjustment(row))];
      const fits = (amount: Decimal): boolean => amount.eq(total) || amount.plus(amountAt(row, "Taxes")).eq(total);
      return optional(row, "Subtotal") && (fits(other) && !fits(usual) ? other : usual).toString();
    }),
    sku: (row) => row.text("Lineitem sku") || null,
    description: "Lineitem name",
    quantity: "Lineitem quantity",
    unitPrice: "Lineitem price",
  },
  extra: {
    order: {
      shipTo: (row) =>
        ["Name", "Company", "Address1", "Address2", "Zip", "City", "Province", "Country"]
          .map((part) => optional(row, `Shipping ${part}`).replace(/^'/, "")).filter(Boolean).join(", "),
    },
  },
});

const jsonAdjustment = (order: SourceRecord): string =>
  sum([
    ...order.all("shipping_lines").map((line) => amountAt(line, "price")),
    amountAt(order, "total_discounts").neg(),
  ]);

export const json = builtIn({
  format: "json",
  order: "/order | /orders | /.[id or name or line_items]",
  lines: "line_items",
  fields: {
    action: (order) => order.text("test") === "true" ? "skip" : order.text("cancelled_at") ? "cancel" : "new",
    orderId: "name",
    orderDate: "created_at",
    currency: "currency",
    adjustment: jsonAdjustment,
    orderTotal: (order) => controlSum(order.text("total_line_items_price"), jsonAdjustment(order)),
    lineId: "id",
    sku: (line) => line.text("sku") || null,
    description: (line) => first(line, "name", "title"),
    quantity(line) {
      const [placed, current] = [line.text("quantity"), line.text("current_quantity")];
      return current === "" || current === placed
        ? placed
        : refuse(`was ${placed} and is now ${current}; an edited or refunded order is not handled`);
    },
    unitPrice: "price",
  },
  extra: {
    order: {
      buyerReference: "po_number",
      shipTo: (order) =>
        joined(
          order.all("shipping_address")[0],
          "name",
          "company",
          "address1",
          "address2",
          "zip",
          "city",
          "province_code",
          "country_code",
        ),
    },
  },
});
