/** Plays seeded random histories through intake and through a plain model, which must end with the same orders. */
import assert from "node:assert/strict";
import { seeded } from "../../bench/random.ts";
import { intake } from "../../jobs/intake-poll.ts";
import { acceptChanges, holdsChanges } from "../../lib/orders/accept.ts";
import { retryFile } from "../../lib/pipeline/retry.ts";
import { row } from "../support/order-desk.ts";

const STEPS = 14;
const ACTIONS = ["new", "new", "new", "new", "replace", "replace", "change", "change", "cancel"];

/** The order after one document, or undefined if the document rejects its file. An order is its lines' quantities. */
function after(order, { action, quantities }, { place, isAccepted }, onChanged) {
  const next = (values) => ({
    ...order,
    isCancelled: false,
    ...values,
    version: order.version + 1,
    past: [...order.past, order],
    place,
    latest: Math.max(order.latest, place),
    isOriginal: false,
    isAmended: action !== "new",
    change: action === "change" ? quantities[0] : undefined,
  });
  const isWhole = action === "new" || action === "replace";
  if (!order) {
    const isOriginal = action === "new";
    const added = { quantities, version: 1, past: [], place, latest: place, isOriginal, isAmended: !isOriginal };
    return action === "new" || (isWhole && isAccepted) ? added : isAccepted ? null : undefined;
  }
  const wanted = isWhole ? quantities : [quantities[0], ...order.quantities.slice(1)];
  const isEqual = (version) => String(version.quantities) === String(wanted);
  const same = isWhole ? { ...order, latest: Math.max(order.latest, place) } : order;
  if (action === "cancel" ? order.isCancelled : isEqual(order)) return same;
  if (place < (isWhole ? order.latest : order.place) && (action === "new" || !order.isOriginal)) return same;
  if (action === "cancel") return next({ isCancelled: true });
  const cameBefore = order.past.some(isWhole ? isEqual : ({ change }) => change === quantities[0]);
  // A stale original leaves no trace, not even its place.
  if (cameBefore && action === "new" && order.isAmended) return order;
  if (cameBefore && order.isCancelled) return same;
  if (isAccepted) return next({ quantities: wanted });
  if (order.isCancelled) return undefined;
  if (action === "replace" && order.past.slice(1).some(isEqual)) return undefined;
  if (action === "change" ? cameBefore : action === "new" && onChanged === "reject") return undefined;
  return next({ quantities: wanted });
}

function rowsOf({ id, action, quantities }) {
  if (action === "cancel") return [{ id, action }];
  if (action === "change") return [{ id, action, line: 1, qty: quantities[0] }];
  return quantities.map((qty, index) => row(id, qty, { action, line: index + 1, sku: `P${index + 1}` }));
}

function describe(id, { version, isCancelled, quantities }) {
  const total = quantities.reduce((sum, quantity) => sum + 2 * quantity, 0);
  const lines = quantities.map((quantity, index) => `${quantity} P${index + 1}`).join(", ");
  return `${id} v${version} ${isCancelled ? "cancelled" : "open"} ${total}.00: ${lines}`;
}

export async function playHistory(hub, desk, seed) {
  const random = seeded(seed);
  const { sql } = desk.database;
  const onChanged = seed % 2 ? "replace" : "reject";
  const prefix = `H${seed}-`;
  await desk.configure({ on_changed: onChanged, marker: "$1.ok" });
  const [files, model, judged, unmarked] = [new Map(), new Map(), new Set(), []];

  function upload() {
    const name = `${prefix}${files.size}`;
    const document = (number, action) => (
      { id: prefix + number, action, quantities: Array.from({ length: 1 + random(2) }, () => 1 + random(3)) }
    );
    const first = document(random(3), ACTIONS[random(ACTIONS.length)]);
    // A second order, listed before or after the first, lets two workers lock each other out.
    const second = first.action !== "cancel" && random(2) ? [document(random(3), "new")] : [];
    const fresh = [first, ...second.filter(({ id }) => id !== first.id)];
    const documents = files.size > 0 && random(5) === 0 ? [...files.values()][random(files.size)].documents : fresh;
    files.set(`${name}.csv`, { documents, place: files.size });
    desk.upload(`${name}.csv`, documents.flatMap(rowsOf));
    // A late marker lets newer files overtake this one, as they would a slow worker.
    if (random(4) === 0) unmarked.push(name);
    else hub.upload(`in/${name}.ok`);
  }

  async function retry() {
    const rejected = await sql`
      select id, name, report from filehub_arrivals
      where starts_with(name, ${prefix}) and outcome = 'rejected' and retried_at is null order by id`;
    if (rejected.length === 0) return;
    const { id, name, report } = rejected[random(rejected.length)];
    const accepts = random(2) === 0 && holdsChanges(report);
    files.get(name).isAccepted ||= accepts;
    await (accepts ? acceptChanges : retryFile)(desk.settings, desk.database, id);
  }

  /** The model takes the files in the order in which the workers decided on them. */
  async function run(workers) {
    await Promise.all(Array.from({ length: workers }, () => desk.run({ ...intake, claimSize: workers > 1 ? 1 : 100 })));
    const decided = await sql`
      select id, name, outcome, reason from filehub_arrivals where starts_with(name, ${prefix}) and decided_at is not null
      order by ${workers > 1 ? sql`decided_at` : sql`coalesce(place, id)`}`;
    for (const { id, name, outcome, reason } of decided.filter(({ id }) => !judged.has(id))) {
      judged.add(id);
      const file = files.get(name);
      const orders = file.documents.map((document) => after(model.get(document.id), document, file, onChanged));
      // A rejection is recorded after its transaction, by when the other worker may have moved on.
      if (workers > 1 && outcome === "rejected") continue;
      // It may also have stored an order that this file had just looked for in vain.
      if (workers > 1 && reason.includes("unknown")) orders[0] = null;
      assert.equal(outcome, orders.includes(undefined) ? "rejected" : "processed", `seed ${seed}, ${name}`);
      if (outcome === "processed") orders.forEach((order, at) => order && model.set(file.documents[at].id, order));
    }
    const expected = Array.from(model, ([id, order]) => describe(id, order)).sort();
    assert.deepEqual(await desk.book(prefix), expected, `seed ${seed}`);
  }

  for (let step = 0; step < STEPS; step++) {
    upload();
    if (random(3) === 0) await retry();
    if (unmarked.length > 0 && random(3) === 0) hub.upload(`in/${unmarked.shift()}.ok`);
    if (random(2) === 0) await run(1 + random(2));
  }
  for (const name of unmarked) hub.upload(`in/${name}.ok`);
  await run(1);
  assert.deepEqual(hub.list("in"), [], `seed ${seed}`);
  const [{ kept, announced }] = await sql`
    select (select count(*) from order_history join orders on id = order_history.order_id
        where starts_with(orders.order_id, ${prefix}))::integer as kept,
      (select count(*) from filehub_events(0, 100000) where starts_with(data ->> 'orderId', ${prefix}))::integer as announced`;
  const versions = model.values().reduce((sum, { version }) => sum + version, 0);
  assert.deepEqual([kept, announced], [versions, versions], `seed ${seed}: each version is kept, and has one event`);
}
