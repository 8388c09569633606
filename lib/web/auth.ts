/** Programs show the token with each request. People show it once, and get a cookie that is signed with it. */
import { type Context, Hono } from "hono";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { timingSafeEqual } from "hono/utils/buffer";
import { signInPage } from "./pages/sign-in.ts";
import { isBrowser, localPath, pageBefore } from "./request.ts";

const SESSION_SECONDS = 7 * 24 * 60 * 60;

/** The sign-in, and a guard for every route that comes after it. */
export function auth(token: string): Hono {
  async function signIn(c: Context, offered: unknown, next?: unknown): Promise<Response> {
    if (!await timingSafeEqual(token, String(offered ?? "").trim())) {
      return await c.html(signInPage(localPath(next), offered ? "That is not the token." : undefined), 401);
    }
    await setSignedCookie(c, cookieName(c), String(Date.now() + SESSION_SECONDS * 1000), token, {
      httpOnly: true,
      sameSite: "Lax",
      secure: c.req.header("X-Forwarded-Proto") === "https",
      maxAge: SESSION_SECONDS,
    });
    return c.redirect(localPath(next), 303);
  }

  return new Hono()
    .get("/sign-in", (c) => signIn(c, c.req.query("token")))
    .post("/sign-in", async (c) => {
      const { token: offered, next } = await c.req.parseBody();
      return signIn(c, offered, next);
    })
    .use(async (c, next) => {
      const bearer = c.req.header("Authorization")?.match(/^Bearer +(.+)/i)?.[1];
      if (bearer && await timingSafeEqual(token, bearer)) return next();
      if (Number(await getSignedCookie(c, token, cookieName(c))) > Date.now()) {
        if (["GET", "HEAD"].includes(c.req.method) || isFromOwnPage(c)) return next();
        throw new HTTPException(403, { message: "Only filehub's own page may ask for this" });
      }
      c.header("WWW-Authenticate", "Bearer");
      if (isBrowser(c)) return c.html(signInPage(c.req.method === "GET" ? localPath(c.req.url) : pageBefore(c)), 401);
      return c.json({ error: "Send the token in the header Authorization: Bearer" }, 401);
    })
    .post("/sign-out", (c) => (deleteCookie(c, cookieName(c)), c.redirect("/", 303)));
}

/** Browsers share a host's cookies among its ports, so two servers on one machine need two names. */
function cookieName(c: Context): string {
  return `filehub${new URL(c.req.url).port}`;
}

/** SameSite is not enough: to a cookie, a page on another port of this host is the same site. */
function isFromOwnPage(c: Context): boolean {
  const site = c.req.header("Sec-Fetch-Site");
  return site ? site === "same-origin" : c.req.header("Origin") === new URL(c.req.url).origin;
}
