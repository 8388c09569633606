/** cXML order requests. Copy it for each supplier, with that supplier's code. */
import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  supplier: "CXML",
  format: "xml",
  order: "/cXML/Request/OrderRequest",
  lines: "ItemOut",
  decimalMark: ".",
  fields: {
    orderId(order) {
      const type = order.text("OrderRequestHeader/@type") || "new";
      if (type !== "new") return { reject: `is a request of the type "${type}", not a new order` };
      if (order.text("../@deploymentMode") === "test") return { reject: "is a test request, not a real order" };
      return order.text("OrderRequestHeader/@orderID");
    },
    orderDate: "OrderRequestHeader/@orderDate",
    currency(order) {
      const code = order.text("OrderRequestHeader/Total/Money/@currency");
      const other = order.all("ItemOut/ItemDetail/UnitPrice/Money/@currency").find((line) => line.text(".") !== code);
      return code && other ? { reject: `is ${code}, but a line is priced in ${other.text(".")}` } : code;
    },
    // Total is no control sum here, since senders differ on what it covers.
    sku: "ItemID/SupplierPartID",
    description: (item) => item.text("ItemDetail/Description") || item.text("ItemDetail/Description/ShortName"),
    quantity: "@quantity",
    unitPrice: "ItemDetail/UnitPrice/Money",
    priceQuantity: (item) =>
      Number(item.text("ItemDetail/PriceBasisQuantity/@conversionFactor") || 1) === 1
        ? item.text("ItemDetail/PriceBasisQuantity/@quantity")
        : { reject: "is in another unit than the quantity (conversionFactor), which this mapper does not convert" },
  },
} satisfies Mapper;
