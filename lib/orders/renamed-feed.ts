/** An order is known by its supplier, so where that is the feed's name, a new name would have orders stored twice. */
import type { Run } from "../ledger/run.ts";
import { folderOf } from "../settings/feed.ts";
import type { IntakeFeed } from "../settings/intake.ts";
import { sourceId } from "../sources/source.ts";
import type { LoadedMapper } from "./mapper.ts";

/** Throws if the feed is new, and one that has left the settings read the same files with the same mapper. */
export async function assertNotRenamed(
  { database: { sql }, settings }: Run,
  feed: IntakeFeed,
  { supplier }: LoadedMapper,
): Promise<void> {
  if (feed.supplier || supplier !== feed.name.toUpperCase()) return;
  // The second still holds when the server has moved too.
  const sources = [sourceId(settings, feed), `${folderOf(feed.path)} ${feed.pattern}`]
    .map((place) => `${place} ${feed.mapper}`);
  const feeds = settings.feedNames("intake");
  const [earlier] = await sql`
    with recorded as (
      insert into filehub_named_suppliers select unnest(${sources}::text[]), ${feed.name}, ${supplier} on conflict do nothing
    )
    select feed, supplier from filehub_named_suppliers s
    where source = any (${sources}::text[]) and feed <> all (${feeds}::text[]) and supplier <> ${supplier}
      and exists (select from orders where supplier_code = s.supplier)
      and not exists (select from orders where supplier_code = ${supplier})`;
  if (!earlier) return;
  throw new Error(
    `The feed ${earlier.feed} used to take these files, and stored their orders under its name. If it was renamed, ` +
      `add supplier = "${earlier.supplier}" to [intake.${feed.name}]. If not, add supplier = "${supplier}"`,
  );
}
