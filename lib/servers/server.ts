import type { Content } from "../formats/content.ts";

/** What tells one state of a file from the next. */
export interface Stamp {
  size: number;
  modifiedMs: number;
}

export interface Entry extends Stamp {
  name: string;
  kind: "file" | "folder" | "link";
}

/** A place that holds partners' files. Paths use slashes, and start at the server's base. */
export interface Server {
  /** Throws if the folder is missing. Only the entries that are `wanted` are sure to have a stamp. */
  list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]>;
  /** Undefined if nothing has that name. */
  stat(path: string): Promise<Stamp | undefined>;
  /**
   * Hands a file's bytes to `take` as they come, in order and each once; `take` may keep a chunk, and ends the read by
   * throwing. `size` is what the listing said. If the file has changed, the read may end anywhere, but it does end.
   */
  read(path: string, size: number, take: (chunk: Uint8Array) => void): Promise<void>;
  write(path: string, content: Content): Promise<void>;
  /** Some servers overwrite and others refuse, so the caller finds a free name. */
  rename(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
  /** Makes the folder and its parents, where they are missing. */
  makeFolder(path: string): Promise<void>;
  close(): void;
}

/** One session with a server. Once it is broken, every operation on it fails. */
export interface Connection extends Server {
  readonly isBroken: boolean;
}

/** How long a server may stay silent before its connection counts as broken. */
export const SILENCE_MS = 20_000;

export function isSameStamp(a: Stamp | undefined, b: Stamp): boolean {
  return a?.size === b.size && a.modifiedMs === b.modifiedMs;
}

/** A URL writes an IPv6 address in brackets, which a socket does not take. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}
