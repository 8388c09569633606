import type { Settings } from "../settings/settings.ts";
import { loadMapper } from "./mapper.ts";
import type { Order } from "./order.ts";
import { readWholeOrders } from "./read.ts";
import type { IntakeFeed } from "../settings/intake.ts";
import { contentOf } from "../pipeline/one-document.ts";
import type { Upload } from "../pipeline/job.ts";

export async function previewOrders(
  settings: Settings,
  feed: IntakeFeed,
  upload: Upload,
): Promise<{ orders: Order[]; report?: string }> {
  return await readWholeOrders(
    { name: upload.name, content: await contentOf(upload) },
    await loadMapper(settings.resolve(feed.mapper)),
    feed,
  );
}
