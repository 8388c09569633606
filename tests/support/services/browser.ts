import { type Browser, chromium } from "playwright-core";
import { findProgram } from "./process.ts";

const QUIET_BROWSER = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

export function startBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: findProgram("chromium", "chromium"), args: QUIET_BROWSER });
}
