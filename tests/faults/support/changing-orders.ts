import assert from "node:assert/strict";
import { csvOf, mapperWith, row } from "../../support/order-desk.ts";
import { ended } from "./trial.ts";
import { Orders } from "./workloads.ts";

/**
 * Each file adds an order, changes a line of the one before, replaces the one before that, and cancels a fourth. So
 * every version of every order shows whether each file took effect once, and in its turn.
 */
export class ChangingOrders extends Orders {
  goodFiles = 0;

  constructor(place) {
    super(place);
    this.configure({ mapper: this.hub.write("mapper.ts", mapperWith()) });
  }

  upload({ isBad }) {
    this.goodFiles += Number(!isBad);
    // The server gives times to the second, and files of the same time go by name.
    return super.upload({ isBad, name: String(this.uploads).padStart(6, "0") });
  }

  make() {
    const [added, changed, replaced, cancelled] = [0, 1, 2, 3].map((back) => `O${this.goodFiles - back}`);
    const steps = [
      [[row(added, 1), row(added, 1, { line: 2 })], `${added} 1 open 4.00 1,1`],
      [[{ id: changed, action: "change", line: 2, qty: 5 }], `${changed} 2 open 12.00 1,5`],
      [[row(replaced, 7, { action: "replace" })], `${replaced} 3 open 14.00 7`],
      [[{ id: cancelled, action: "cancel" }], `${cancelled} 4 cancelled 14.00 7`],
    ].slice(0, this.goodFiles);
    return { content: csvOf(steps.flatMap(([rows]) => rows)), records: steps.map(([, version]) => version) };
  }

  spoil() {
    return csvOf([row(`O${this.goodFiles}`, 9, { action: "replace" }), row("BAD", "n/a")]);
  }

  /** Files that were held in a kill go last, and the changes that wait for them need a run of their own. */
  async finish() {
    for (let left = this.untaken(); left > 0; left = this.untaken()) {
      await ended(this.start(), [0]);
      assert.ok(this.untaken() < left, "a run took no file");
    }
    await super.finish();
  }

  delivered() {
    return this.select(`
      select concat_ws(' ', o.order_id, h.version, h.status, h.order_total, string_agg(quantity::text, ',' order by line_number))
      from orders o join order_history h on h.order_id = o.id
      left join order_line_history l on (l.order_id, l.version) = (o.id, h.version)
      group by o.order_id, h.version, h.status, h.order_total`);
  }
}
