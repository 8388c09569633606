/** UBL 2.1 and Peppol BIS orders. Copy it for each supplier, with that supplier's code. */
import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  supplier: "UBL",
  format: "xml",
  order: "/Order",
  lines: "OrderLine/LineItem",
  decimalMark: ".",
  fields: {
    orderId: "ID",
    orderDate: "IssueDate",
    currency(order) {
      const ofLines = order.all("OrderLine/LineItem/Price/PriceAmount/@currencyID").map((code) => code.text("."));
      const [code, other] = new Set([order.text("DocumentCurrencyCode"), ...ofLines].filter(Boolean));
      return other ? { reject: `is ${code}, but a line is priced in ${other}` } : code;
    },
    // The sum of the lines, before the order's own charges and tax.
    orderTotal: "AnticipatedMonetaryTotal/LineExtensionAmount",
    sku: (line) =>
      line.text("Item/SellersItemIdentification/ID") || line.text("Item/StandardItemIdentification/ID") ||
      line.text("Item/BuyersItemIdentification/ID"),
    description: (line) => line.text("Item/Name") || line.text("Item/Description"),
    quantity: "Quantity",
    unitPrice: "Price/PriceAmount",
    priceQuantity: "Price/BaseQuantity",
    lineTotal: "LineExtensionAmount",
  },
} satisfies Mapper;
