/** Gathers a file's lines into orders. An order's rows may be scattered, so a little of each is kept to the end. */
import { Decimal } from "../formats/decimal.ts";
import { detached } from "../text.ts";
import { formatMoney } from "./money.ts";
import type { OrderLine, OrderPiece } from "./order.ts";
import { SpillingMap } from "./spilling-map.ts";

export interface OrderHead {
  orderId: string;
  orderDate: string;
  currency: string;
  fileLine: number;
  /** The supplier's control sum. */
  statedTotal?: string;
}

export interface OpenOrder extends OrderHead {
  total: Decimal;
  earlierLines: number;
  lines: OrderLine[];
}

export class OrderBook implements Disposable {
  /** The orders that were touched since the last `takePieces`. */
  private open = new Map<string, OpenOrder>();
  /** All others, each as one short string. */
  private parked = new SpillingMap();

  constructor(private supplierCode: string) {}

  find(orderId: string): OpenOrder | undefined {
    const order = this.open.get(orderId);
    if (order) return order;
    const packed = this.parked.get(orderId);
    return packed === undefined ? undefined : this.open.getOrInsert(orderId, unpack(orderId, packed));
  }

  begin(head: OrderHead): OpenOrder {
    return this.open.getOrInsert(head.orderId, { ...head, total: Decimal.ZERO, earlierLines: 0, lines: [] });
  }

  /** The lines that were added since the last call. */
  takePieces(): OrderPiece[] {
    const orders = [...this.open.values()];
    this.open.clear();
    for (const order of orders) this.parked.set(detached(order.orderId), pack(order));
    return orders.filter(({ lines }) => lines.length > 0).map((order) => {
      const { orderId, orderDate, currency, total, lines, earlierLines, fileLine } = order;
      const { supplierCode } = this;
      return {
        orderId,
        supplierCode,
        orderDate,
        currency,
        orderTotal: formatMoney(total, currency),
        lines,
        earlierLines,
        fileLine,
      };
    });
  }

  /** Call it after the last `takePieces`. */
  *all(): Generator<OpenOrder> {
    for (const [orderId, packed] of this.parked) yield unpack(orderId, packed);
  }

  [Symbol.dispose](): void {
    this.parked[Symbol.dispose]();
  }
}

function pack({ orderDate, currency, fileLine, total, earlierLines, lines, statedTotal }: OpenOrder): string {
  return [orderDate, currency, fileLine, total.toFixed(), earlierLines + lines.length, statedTotal].join();
}

function unpack(orderId: string, packed: string): OpenOrder {
  const [orderDate, currency, fileLine, total, earlierLines, statedTotal] = packed.split(",");
  return {
    orderId,
    orderDate,
    currency,
    fileLine: Number(fileLine),
    statedTotal: statedTotal || undefined,
    total: Decimal.of(total),
    earlierLines: Number(earlierLines),
    lines: [],
  };
}
