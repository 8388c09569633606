/** The one Order that every supplier's file is mapped onto. Dates are ISO, and numbers are decimal strings. */

export interface OrderLine {
  sku: string;
  description: string | null;
  quantity: string;
  /** For one unit. */
  unitPrice: string;
  lineTotal: string;
}

export interface Order {
  orderId: string;
  supplierCode: string;
  orderDate: string;
  currency: string;
  orderTotal: string;
  lines: OrderLine[];
}

/**
 * Some of an order's lines. Files are read as a stream, so a long or scattered order comes in several pieces, each with
 * the total so far.
 */
export interface OrderPiece extends Order {
  /** How many of the order's lines came in earlier pieces. */
  earlierLines: number;
  /** The line of the file on which the order starts. */
  fileLine: number;
}
