import { html } from "hono/html";
import type { Sql } from "../../database/database.ts";
import { grouped, money } from "../../text.ts";
import {
  LATEST_SEARCHED,
  orderLines,
  type OrderSearch,
  type Page,
  searchOrders,
  type StoredOrder,
} from "../../ledger/search.ts";
import { layout } from "./layout.ts";
import { facts, fileLink, type Html, linkTo, nextPage, table, time } from "./parts.ts";

export async function ordersPage(sql: Sql, timezone: string, search: OrderSearch): Promise<Html> {
  const reach = `This looked inside the latest ${grouped(LATEST_SEARCHED)} order ids. An older one needs its whole id.`;
  return layout(
    { title: "Orders", section: "Orders", timezone },
    html`
      <h1>Orders</h1>
      <form class="filters" role="search">
        <label class="grow">Order id <input type="search" name="text" value="${search.text}"></label>
        <label>Date <input type="date" name="date" value="${search.date}"></label>
        <button class="primary">Search</button>
      </form>
      ${orderTable(await searchOrders(sql, search), search, timezone)}
      ${search.text && html`<p class="quiet">${reach}</p>`}
    `,
  );
}

export function orderTable({ rows, next }: Page<StoredOrder>, search: OrderSearch, timezone: string): Html {
  return html`
    ${table(rows, [
      { title: "Order", kind: "lead", cell: ({ id, orderId }) => html`<a href="/orders/${id}">${orderId}</a>` },
      { title: "Supplier", cell: ({ supplier }) => supplier },
      { title: "Date", cell: ({ date }) => html`<time>${date}</time>` },
      { title: "Stored", cell: ({ storedAt }) => time(storedAt, timezone) },
      { title: "File", cell: sourceOf },
      { title: "Total", kind: "number", cell: ({ total, currency }) => money(total, currency) },
    ])}
    ${nextPage("Older orders", next && linkTo("/orders", { ...search, before: next }))}
  `;
}

export async function orderPage(sql: Sql, timezone: string, order: StoredOrder, after?: string): Promise<Html> {
  const { rows, next } = await orderLines(sql, order.id, after);
  return layout(
    { title: `Order ${order.orderId}`, section: "Orders", timezone },
    html`
      <h1>Order ${order.orderId}</h1>
      ${facts([
        ["Supplier", order.supplier],
        ["Date", order.date],
        ["Total", money(order.total, order.currency)],
        ["File", sourceOf(order)],
        ["Stored", time(order.storedAt, timezone)],
      ])}
      <h2>Lines</h2>
      ${table(rows, [
        { title: "SKU", kind: "lead", cell: ({ sku }) => sku },
        { title: "Description", kind: "wide", cell: ({ description }) => description },
        { title: "Quantity", kind: "number", cell: ({ quantity }) => grouped(quantity) },
        { title: "Unit price", kind: "number", cell: ({ unitPrice }) => grouped(unitPrice) },
        { title: "Total", kind: "number", cell: ({ total }) => money(total, order.currency) },
      ])}
      ${nextPage("More lines", next && linkTo(`/orders/${order.id}`, { after: next }))}
    `,
  );
}

function sourceOf({ fileId, fileName }: StoredOrder): Html | undefined {
  return fileId && fileName ? fileLink({ id: fileId, name: fileName }) : undefined;
}
