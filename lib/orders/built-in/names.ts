/** The built-in mappers. Each is loaded on first use. One that reads both CSV and JSON exports the second as `json`. */
import type { BuiltInMapper } from "./common.ts";

export const BUILT_IN: Record<string, () => Promise<{ default: BuiltInMapper; json?: BuiltInMapper }>> = {
  "filehub:x12": () => import("./x12.ts"),
  "filehub:edifact": () => import("./edifact.ts"),
  "filehub:ubl": () => import("./ubl.ts"),
  "filehub:cxml": () => import("./cxml.ts"),
  "filehub:idoc": () => import("./idoc.ts"),
  "filehub:opentrans": () => import("./opentrans.ts"),
  "filehub:shopify": () => import("./shopify.ts"),
};

export function isBuiltIn(mapper: string): boolean {
  return mapper.startsWith("filehub:");
}
