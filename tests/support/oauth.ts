import { startReceiver } from "./receiver.ts";

/** An OAuth server on loopback. `settings` is a feed's `oauth`, and `allows` judges a request to the service. */
export async function startIssuer({ seconds = 3600, takes = "header" } = {}) {
  const [id, secret] = ["hub", "s3cret/+&="];
  const endings = new Map();
  const server = await startReceiver(({ headers, body }) => {
    const form = Object.fromEntries(new URLSearchParams(body));
    const given = takes === "body"
      ? [form.client_id, form.client_secret]
      : atob(headers.authorization?.slice("Basic ".length) ?? "").split(":").map(decodeURIComponent);
    if (given.join() !== [id, secret].join() || form.grant_type !== "client_credentials" || form.scope !== "leads") {
      return { status: 401, body: JSON.stringify({ error: "invalid_client", body, headers }) };
    }
    const token = `token-${crypto.randomUUID()}`;
    endings.set(`Bearer ${token}`, Date.now() + seconds * 1000);
    return { status: 200, body: JSON.stringify({ access_token: token, expires_in: seconds }) };
  });
  return Object.assign(server, {
    settings: { token_url: server.url, client_id: id, client_secret: secret, scope: "leads" },
    allows: ({ headers }) => endings.get(headers.authorization) > Date.now(),
    revokeAll: () => endings.clear(),
  });
}
