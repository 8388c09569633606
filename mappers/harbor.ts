import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  supplier: "HARBOR",
  format: "xml",
  order: "/purchaseOrder",
  lines: "items/item",
  dateOrder: "DMY",
  fields: {
    orderId: "@id",
    orderDate: "@date",
    currency: "@currency",
    sku: "@code",
    description: "@name",
    quantity: "@units",
    unitPrice: "@price",
  },
} satisfies Mapper;
