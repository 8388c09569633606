/** Short messages at the top of whichever page answers the request. */
import type { Context } from "hono";
import { tryGetContext } from "hono/context-storage";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import { clipped } from "../text.ts";

const COOKIE = "filehub-notice";
/** A cookie holds 4,096 bytes, and a character may take nine of them. */
const MAX_CARRIED_LENGTH = 400;

export interface Notice {
  tone: "good" | "warn" | "bad";
  text: string;
}

export function addNotice(c: Context, notice: Notice): void {
  c.set("notices", [...c.get("notices") ?? [], notice]);
}

export function currentNotices(): Notice[] {
  return (tryGetContext() as Context | undefined)?.get("notices") ?? [];
}

/** Shows the notice on the page that a redirect leads to, so that reloading that page repeats nothing. */
export function carryNotice(c: Context, token: string, { tone, text }: Notice): Promise<void> {
  const value = JSON.stringify({ tone, text: clipped(text, MAX_CARRIED_LENGTH) });
  return setSignedCookie(c, COOKIE, value, token, { httpOnly: true, sameSite: "Lax", maxAge: 60 });
}

export async function takeCarriedNotice(c: Context, token: string): Promise<void> {
  const value = await getSignedCookie(c, token, COOKIE);
  if (!value) return;
  deleteCookie(c, COOKIE);
  addNotice(c, JSON.parse(value));
}
