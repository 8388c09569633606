/** cXML order requests. Copy it for each supplier, with that supplier's code. */
import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  supplier: "CXML",
  format: "xml",
  order: "/cXML/Request/OrderRequest",
  lines: "ItemOut",
  decimalMark: ".",
  fields: {
    // An update or a cancellation is no new order: with no number, it is rejected.
    orderId: (order) =>
      ["", "new"].includes(order.text("OrderRequestHeader/@type")) ? order.text("OrderRequestHeader/@orderID") : "",
    orderDate: "OrderRequestHeader/@orderDate",
    currency: "OrderRequestHeader/Total/Money/@currency",
    // Total is no control sum here, since senders differ on what it covers.
    sku: "ItemID/SupplierPartID",
    description: (item) => item.text("ItemDetail/Description") || item.text("ItemDetail/Description/ShortName"),
    quantity: "@quantity",
    unitPrice: "ItemDetail/UnitPrice/Money",
    priceQuantity: "ItemDetail/PriceBasisQuantity/@quantity",
  },
} satisfies Mapper;
