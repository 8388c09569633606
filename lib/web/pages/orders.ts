/** The list of orders: filters, a count with totals by currency, and an export. */
import { html } from "hono/html";
import type { Sql } from "../../database/database.ts";
import { PAGE_SIZE } from "../../ledger/search.ts";
import { STATUSES } from "../../orders/order.ts";
import { type OrderSearch, recentSuppliers, searchOrders, type StoredOrder, sumOrders } from "../../orders/search.ts";
import { amountOf, describeSum } from "../../orders/totals.ts";
import { grouped } from "../../text.ts";
import { layout } from "./layout.ts";
import { asWritten, fileLinks, pager } from "./order-parts.ts";
import { badge, below, type Html, linkTo, nextPage, table, time } from "./parts.ts";

const SORT_LABELS = { stored: "Time stored", date: "Date", number: "Number", supplier: "Supplier", total: "Total" };

export async function ordersPage(sql: Sql, timezone: string, search: OrderSearch, page: number): Promise<Html> {
  const [orders, sums, suppliers] = await Promise.all([
    searchOrders(sql, search, page),
    sumOrders(sql, search),
    recentSuppliers(sql),
  ]);
  const count = sums.reduce((count, { matches }) => count + matches, 0);
  const cancelled = count - sums.reduce((count, { orders }) => count + orders, 0);
  const { sort: _, direction: __, ...filters } = search;
  const isFiltered = Object.keys(filters).length > 0;
  const whenEmpty = count > 0
    ? "There are not so many pages."
    : isFiltered
    ? "No order matches."
    : "No order has been stored yet.";
  const file = (await fileLinks(sql, [{ fileId: search.file ?? null }])).get(search.file ?? null);
  return layout(
    { title: "Orders", section: "Orders", timezone },
    html`
      <h1>Orders</h1>
      ${filterForm(search, suppliers)}
      <div class="heading tally">
        <p role="status">
          <strong>${grouped(count)} ${count === 1 ? "order" : "orders"}</strong>${file && html`
            from ${file}
          `}
          ${sums.filter(({ orders }) => orders > 0).map((sum) => html`<span>${describeSum(sum)}</span>`)}
          ${cancelled > 0 && html`<span class="quiet">${grouped(cancelled)} cancelled, and in no total</span>`}
          ${isFiltered && html`<a href="/orders">Clear the filters</a>`}
        </p>
        ${count > 0 && html`<a class="button" href="${linkTo("/orders.csv", search)}" download>Export as CSV</a>`}
      </div>
      ${await orderTable(sql, orders, timezone, whenEmpty)}
      ${pager("/orders", search, count, page)}
    `,
  );
}

/** For a file's page: the orders that it stored, changed or cancelled. */
export async function ordersOfFile(sql: Sql, file: string, timezone: string): Promise<Html | undefined> {
  const orders = await searchOrders(sql, { file }, 1);
  if (orders.length === 0) return undefined;
  const all = orders.length === PAGE_SIZE ? linkTo("/orders", { file }) : undefined;
  return html`<h2>Orders</h2>${await orderTable(sql, orders, timezone)}${nextPage("All orders of this file", all)}`;
}

function filterForm(search: OrderSearch, suppliers: string[]): Html {
  const { text, supplier, status, date, from = date, to = date, file, sort, direction } = search;
  const options = (labels: Record<string, string>, chosen?: string): Html[] =>
    Object.entries(labels).map(([value, label]) =>
      html`<option value="${value}" ${value === chosen && "selected"}>${label}</option>`
    );
  const statuses = { "": "Any", ...Object.fromEntries(STATUSES.map((status) => [status, status])) };
  return html`
    <form class="filters" role="search">
      <label class="grow">Order number <input type="search" name="text" value="${text}" dir="auto"></label>
      <label class="grow">Supplier <input name="supplier" value="${supplier}" list="suppliers" dir="auto"></label>
      <datalist id="suppliers">${suppliers.map((name) => html`<option value="${name}"></option>`)}</datalist>
      <label>Status <select name="status">${options(statuses, status)}</select></label>
      <label>From <input type="date" name="from" value="${from}"></label>
      <label>To <input type="date" name="to" value="${to}"></label>
      <label>Sort by <select name="sort">${options(SORT_LABELS, sort)}</select></label>
      <label>Direction <select name="direction">${options(
        { descending: "Descending", ascending: "Ascending" },
        direction,
      )}</select></label>
      ${file && html`<input type="hidden" name="file" value="${file}">`}
      <button class="primary">Search</button>
    </form>
  `;
}

async function orderTable(sql: Sql, orders: StoredOrder[], timezone: string, whenEmpty?: string): Promise<Html> {
  const files = await fileLinks(sql, orders);
  return table(orders, [
    {
      title: "Order",
      kind: "lead",
      cell: ({ id, orderId, status, version }) => [
        html`<a href="/orders/${id}" dir="auto">${orderId}</a>`,
        status !== "open" && html`
          ${badge(status)}
        `,
        below(version > 1 && `version ${version}`),
      ],
    },
    { title: "Supplier", cell: ({ supplier }) => asWritten(supplier) },
    { title: "Date", cell: ({ orderDate }) => html`<time>${orderDate}</time>` },
    { title: "Stored", cell: ({ storedAt }) => time(storedAt, timezone) },
    { title: "File", cell: ({ fileId }) => files.get(fileId) },
    {
      title: "Total",
      kind: "number",
      cell: ({ orderTotal, currency, status }) =>
        status === "cancelled" ? html`<s>${amountOf(orderTotal, currency)}</s>` : amountOf(orderTotal, currency),
    },
  ], whenEmpty);
}
