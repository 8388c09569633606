/** Sorts a folder's listing by name alone: a feed's files, their markers, and the rest. */
import type { Entry } from "../servers/server.ts";
import type { Feed } from "../settings/feed.ts";

export interface Marker {
  name: string;
  /** Undefined while the marker is missing. */
  modifiedMs?: number;
  /** Other files wait for the same marker, so it moves with the last of them. */
  isShared?: boolean;
  archivedPath?: string;
}

export interface Candidate extends Entry {
  markers: Marker[];
}

type Naming = Pick<Feed, "pattern" | "marker">;

/** The markers that would release a file of this name, or undefined if the name is not one of the feed's. */
export function markerNames({ pattern, marker = [] }: Naming, name: string): string[] | undefined {
  const match = name.normalize().match(pattern!);
  return match ? marker.map((template) => template.replace(/\$(\d)/g, (_, group) => match[group] ?? "")) : undefined;
}

/** Whether the name has the form of one of the feed's markers, whether or not its file is there. */
export function markerTest({ marker = [] }: Naming): (name: string) => boolean {
  const forms = marker.map((template) => template.normalize().split(/\$\d/).map(RegExp.escape).join(".*"));
  const form = new RegExp(`^(?:${forms.join("|")})$`, "is");
  return (name) => form.test(name.normalize());
}

export function sortListing(feed: Naming, listing: Entry[]): { candidates: Candidate[]; unmatched: string[] } {
  const entries = listing.filter((entry) => entry.kind !== "folder");
  const byFoldedName = Map.groupBy(entries, (entry) => folded(entry.name));
  const uses = new Map<string, number>();
  const matches = entries.flatMap((entry): Candidate[] => {
    const markers = markerNames(feed, entry.name)?.map((name): Marker => {
      const similar = byFoldedName.get(folded(name));
      const marker = similar?.find((entry) => entry.name === name) ?? similar?.[0];
      uses.set(marker?.name ?? name, (uses.get(marker?.name ?? name) ?? 0) + 1);
      return marker ? { name: marker.name, modifiedMs: marker.modifiedMs } : { name };
    });
    return markers ? [{ ...entry, markers }] : [];
  });
  for (const marker of matches.flatMap(({ markers }) => markers)) {
    if (uses.get(marker.name)! > 1) marker.isShared = true;
  }
  const matched = new Set(matches.map(({ name }) => name));
  return {
    // A wide pattern also matches the markers.
    candidates: matches.filter(({ name }) => !uses.has(name)),
    unmatched: entries.map(({ name }) => name).filter((name) => !matched.has(name) && !uses.has(name)),
  };
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}
