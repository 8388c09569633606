/** The outbox. An event is written in the transaction that makes it true, and is numbered when that commits. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";

const MAX_EVENTS_PER_ROW = 2000;

/** It names one version of an order, whose data is looked up when the event is read. */
export interface OrderEvent {
  type: "order.stored" | "order.changed" | "order.cancelled";
  /** The order's row in `orders`. */
  id: string;
  version: number;
}

export interface Alert {
  type: "file.rejected" | "file.incomplete" | "feed.late" | "feed.failing" | "feed.recovered";
  data: object;
}

type NewEvent = OrderEvent | Alert;

/** Readers get the events in the order given. Many events in one call cost hardly more than one. */
export async function recordEvents(sql: Sql, feed: string, events: NewEvent[]): Promise<void> {
  for (const series of seriesOf(events)) {
    const orders = series.filter((event) => "id" in event);
    const alerts = series.filter((event) => "data" in event);
    await sql`
      insert into filehub_outbox (type, feed, size, order_ids, order_versions, data)
      values (
        ${series[0].type}, ${feed}, ${series.length},
        ${`{${orders.map(({ id }) => id)}}`}::text::bigint[],
        ${`{${orders.map(({ version }) => version)}}`}::text::integer[],
        ${asJson(sql, alerts.map(({ data }) => data))}
      )`;
  }
}

function seriesOf(events: NewEvent[]): NewEvent[][] {
  const all: NewEvent[][] = [];
  for (const event of events) {
    const series = all.at(-1);
    if (series?.[0].type === event.type && series.length < MAX_EVENTS_PER_ROW) series.push(event);
    else all.push([event]);
  }
  return all;
}
