import { join } from "node:path";
import { checkWritable, writeDurably } from "../durable.ts";
import type { Destination } from "./destination.ts";

/** A message that is sent again replaces its file. */
export function folderDestination(folder: string): Destination {
  return {
    send: ({ name, body }) => writeDurably(join(folder, name), body),
    check: () => checkWritable(folder),
  };
}
