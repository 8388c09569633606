import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  supplier: "GREENFIELD",
  format: "csv",
  fields: {
    orderId: "order_id",
    orderDate: "order_date",
    currency: { value: "USD" },
    sku: "sku",
    description: "description",
    quantity: "qty",
    unitPrice: "unit_price",
  },
} satisfies Mapper;
