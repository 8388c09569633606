import { html } from "hono/html";
import { layout } from "./layout.ts";
import type { Html } from "./parts.ts";

/** `next` is the page that was asked for. */
export function signInPage(next: string, complaint?: string): Html {
  return layout(
    { title: "Sign in", hasMenu: false },
    html`
      <form class="card sign-in" method="post" action="/sign-in">
        <h1>Sign in</h1>
        ${complaint && html`<p class="notice bad" role="alert">${complaint}</p>`}
        <input type="hidden" name="next" value="${next}">
        <label>Token <input name="token" type="password" autocomplete="current-password" required autofocus></label>
        <button class="primary">Sign in</button>
        <p class="quiet">It is <code>token</code> under <code>[serve]</code>, or in the link that serve printed.</p>
      </form>
    `,
  );
}
