import type { FeedOf, Settings } from "../settings/settings.ts";
import { loadMapper } from "./mapper.ts";
import type { Order } from "./order.ts";
import { readWholeOrders } from "./read.ts";

export async function previewOrders(
  settings: Settings,
  feed: FeedOf<"intake">,
  path: string,
): Promise<{ orders: Order[]; report?: string }> {
  return await readWholeOrders({ path }, await loadMapper(settings.resolve(feed.mapper)), feed);
}
