import type { Settings } from "../settings/settings.ts";
import { openDestination } from "./destination.ts";
import { openPartMaker } from "./part-maker.ts";
import type { TransformFeed } from "../settings/transform.ts";

/** Compiles the stylesheet and reaches the destination, delivering nothing. Describes what it found, or throws. */
export async function checkTransform(settings: Settings, feed: TransformFeed): Promise<string> {
  const { signal } = new AbortController();
  using maker = await openPartMaker(settings, feed, signal);
  const engine =
    { none: "no stylesheet", processor: `the processor ${feed.processor?.[0]} is not tried` }[maker.engine as string];
  return `${engine ?? `the stylesheet compiles on ${maker.engine}`}; ${await openDestination(
    settings,
    feed.name,
    signal,
  ).check()}`;
}
