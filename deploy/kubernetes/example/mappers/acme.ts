export default {
  supplier: "ACME",
  format: "csv",
  fields: {
    orderId: "PO",
    orderDate: "Date",
    currency: { value: "EUR" },
    sku: "Article",
    quantity: "Quantity",
    unitPrice: "Price",
  },
};
