/** Writes orders in each tree format, piece by piece, for the tests and the benchmark. Each comes with its mapper. */
import edifact from "../../lib/orders/built-in/edifact.ts";
import x12 from "../../lib/orders/built-in/x12.ts";

type Line = { sku: string; description: string; quantity: string; unitPrice: string };
type Order = { orderId: string; orderDate: string; currency: string; lines: Iterable<Line> };
type Write = (orders: Iterable<Order>) => Iterable<string>;

const header = { orderId: "id", orderDate: "date", currency: "currency" };
const fields = { ...header, sku: "sku", description: "name", quantity: "qty", unitPrice: "price" };
const json = { supplier: "TREE", format: "json", lines: "lines", fields };

export const TREE_FILES: Record<string, { mapper: object; builtIn?: string; write: Write }> = {
  "XML": {
    mapper: { supplier: "TREE", format: "xml", order: "/orders/order", lines: "lines/line", fields },
    *write(orders) {
      const escaped = (text: string): string =>
        text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
      yield '<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n';
      for (const { orderId, orderDate, currency, lines } of orders) {
        yield `<order><id>${orderId}</id><date>${orderDate}</date><lines>\n`;
        for (const { sku, description, quantity, unitPrice } of lines) {
          yield `<line><sku>${escaped(sku)}</sku><name>${escaped(description)}</name>` +
            `<qty>${quantity}</qty><price>${unitPrice}</price></line>\n`;
        }
        yield `</lines><currency>${currency}</currency></order>\n`;
      }
      yield "</orders>\n";
    },
  },

  "JSON": {
    mapper: { ...json, order: "/orders" },
    *write(orders) {
      let before = '{"orders":[';
      for (const order of orders) {
        yield before;
        yield* jsonOrder(order, ",\n");
        before = ",\n";
      }
      yield "]}\n";
    },
  },

  "JSON Lines": {
    mapper: { ...json, order: "/" },
    *write(orders) {
      for (const order of orders) {
        yield* jsonOrder(order, ",");
        yield "\n";
      }
    },
  },

  "X12": {
    mapper: { ...x12, supplier: "TREE" },
    builtIn: "filehub:x12",
    *write(orders) {
      yield "ISA*00*          *00*          *ZZ*TREE           *ZZ*FILEHUB        *260623*0930*U*00401*000000007*0*P*>~\n";
      yield "GS*PO*TREE*FILEHUB*20260623*0930*7*X*004010~\n";
      let sets = 0;
      for (const { orderId, orderDate, currency, lines } of orders) {
        yield `ST*850*${++sets}~BEG*00*SA*${orderId}**${orderDate.replaceAll("-", "")}~CUR*BY*${currency}~\n`;
        let count = 0;
        for (const { sku, description, quantity, unitPrice } of lines) {
          yield `PO1*${++count}*${quantity}*EA*${unitPrice}**VN*${sku}~PID*F****${description}~\n`;
        }
        yield `CTT*${count}~SE*${2 * count + 5}*${sets}~\n`;
      }
      yield `GE*${sets}*7~IEA*1*000000007~\n`;
    },
  },

  "EDIFACT": {
    mapper: { ...edifact, supplier: "TREE" },
    builtIn: "filehub:edifact",
    *write(orders) {
      const released = (text: string): string => text.replace(/[?+:']/g, "?$&");
      yield "UNA:+,? 'UNB+UNOW:4+TREE+FILEHUB+20260623:0930+7'\n";
      let messages = 0;
      for (const { orderId, orderDate, currency, lines } of orders) {
        yield `UNH+${++messages}+ORDERS:D:96A:UN'BGM+220+${orderId}+9'` +
          `DTM+137:${orderDate.replaceAll("-", "")}:102'CUX+2:${currency}:9'\n`;
        let count = 0;
        for (const { sku, description, quantity, unitPrice } of lines) {
          yield `LIN+${++count}++${released(sku)}:SA'IMD+F++:::${released(description)}'` +
            `QTY+21:${quantity}'PRI+AAA:${unitPrice.replace(".", ",")}'\n`;
        }
        yield `UNS+S'CNT+2:${count}'UNT+${4 * count + 7}+${messages}'\n`;
      }
      yield `UNZ+${messages}+7'\n`;
    },
  },
};

function* jsonOrder({ orderId, orderDate, currency, lines }: Order, comma: string): Generator<string> {
  let before = `{"id":"${orderId}","date":"${orderDate}","lines":[`;
  for (const { sku, description, quantity, unitPrice } of lines) {
    const code = /^[1-9]\d*$/.test(sku) ? sku : JSON.stringify(sku);
    yield `${before}{"sku":${code},"name":${JSON.stringify(description)},"qty":${quantity},"price":${unitPrice}}`;
    before = comma;
  }
  yield `],"currency":"${currency}"}`;
}
