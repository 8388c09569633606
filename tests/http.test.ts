import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { HttpDestination } from "../lib/destinations/http.ts";
import { Unanswered } from "../lib/http/answer.ts";
import { HttpClient } from "../lib/http/client.ts";
import { objectionIn } from "../lib/http/verdict.ts";
import { webService } from "../lib/settings/http.ts";
import { startIssuer } from "./support/oauth.ts";
import { startReceiver } from "./support/receiver.ts";

const MESSAGE = { key: "key", name: "name", body: new Uint8Array(1) };
const destination = (keys) => new HttpDestination(v.parse(webService, { retries: 0, ...keys }), {});

Deno.test("a 200 is a delivery unless its body plainly says no", async () => {
  const soap = (content) =>
    `<?xml version="1.0"?><s:Envelope xmlns:s="urn:s"><s:Body>\n${content}</s:Body></s:Envelope>`;
  const noes = [
    '{"success":false}',
    '\uFEFF{"Ok":"false"}',
    '{"success":true,"errors":[{"message":"No e-mail address"}]}',
    '{"error":"invalid_token"}',
    '{"status":"ERROR"}',
    '[{"success":true},{"success":false}]',
    soap("<s:Fault><faultstring>No</faultstring></s:Fault>"),
    "<result><success>false</success></result>",
    soap('<Result><a:Success xmlns:a="urn:a">false</a:Success></Result>'),
    '<?xml version="1.0"?><!-- gateway --><g:Error xmlns:g="urn:g">No</g:Error>',
    "<response><errors><error>No e-mail address</error></errors></response>",
    '<response id="1" success="false"/>',
    "<response>\n<status>ERROR</status></response>",
    '<!DOCTYPE html><form><input type="password"></form>',
    "<html><title>Sign in to your account</title></html>",
  ];
  const yeses = [
    "",
    "OK",
    "<html><body>OK <a href='/login'>Log in</a></body></html>",
    '{"ok":true,"errors":[],"error":null}',
    '{"errors":0,"error":{"code":0},"status":"queued"}',
    '{"received":{"success":false}}',
    "{not JSON",
    '<response status="ok"><errors/><lead status="failed"><status>failed</status></lead></response>',
    soap("<Accepted><Fault>none</Fault></Accepted>"),
  ];
  for (const body of noes) assert.ok(await objectionIn(body), body);
  for (const body of yeses) assert.equal(await objectionIn(body), undefined, body);

  const success = { path: "result.code", equals: 0 };
  for (const body of ['{"result":{"code":0},"errors":["a warning"]}', "<result><code>0</code></result>"]) {
    assert.equal(await objectionIn(body, success), undefined);
  }
  for (const body of ['{"result":{"code":1}}', "{}", "", "<"]) assert.ok(await objectionIn(body, success), body);
});

Deno.test("one OAuth token serves many requests, and is renewed once after a 401", async () => {
  await using issuer = await startIssuer({ takes: "body" });
  await using receiver = await startReceiver((request) => issuer.allows(request) ? 200 : 401);
  const service = destination({ url: receiver.url, oauth: issuer.settings });
  const sendThree = () => Promise.all([1, 2, 3].map(() => service.send(MESSAGE)));
  await sendThree();
  assert.equal(issuer.accepted().length, 1);
  issuer.revokeAll();
  await sendThree();
  assert.deepEqual([issuer.accepted().length, receiver.accepted().length], [2, 6]);

  receiver.respond = ({ headers }) => ({ status: 401, body: headers.authorization });
  await assert.rejects(service.send(MESSAGE), /answered 401 Unauthorized: "Bearer \*\*\*"/);
  assert.equal(issuer.accepted().length, 3);
});

Deno.test("an OAuth token is renewed before it ends, and a refused secret is not shown", async () => {
  await using issuer = await startIssuer({ seconds: 0.4 });
  await using receiver = await startReceiver();
  const service = destination({ url: receiver.url, oauth: issuer.settings });
  await service.send(MESSAGE);
  await sleep(310);
  await service.send(MESSAGE);
  assert.equal(new Set(receiver.requests.map(({ headers }) => headers.authorization)).size, 2);

  const oauth = { ...issuer.settings, client_secret: "wrong secret/1" };
  const { message } = await destination({ url: receiver.url, oauth }).send(MESSAGE).catch((error) => error);
  assert.match(message, /cannot get an OAuth token: .* 401 .*invalid_client/);
  assert.doesNotMatch(message, /wrong/);
});

Deno.test("a redirect to another origin takes no credential along, and is followed only by a GET", async () => {
  await using issuer = await startIssuer();
  await using other = await startReceiver();
  await using own = await startReceiver(() => ({ status: 307, headers: { Location: other.url } }));
  const keys = { url: own.url.replace("//", "//user:password@"), headers: { "X-Key": "key" }, oauth: issuer.settings };
  await assert.rejects(destination(keys).send(MESSAGE), /the redirect to .* is not followed/);

  const access = v.parse(webService, keys);
  using answer = await new HttpClient(access, {}).request({ method: "GET", url: access.url, timeoutSeconds: 5 });
  assert.equal(answer.status, 200);
  assert.deepEqual(other.requests.map(({ headers }) => [headers.authorization, headers["x-key"]]), [[
    undefined,
    undefined,
  ]]);
});

Deno.test("a request that got no answer is not sent again behind our back", async () => {
  for (const lose of [() => sleep(1100), () => "hang up"]) {
    await using receiver = await startReceiver();
    const service = destination({ url: receiver.url, timeout: 1 });
    // Only a connection that has been used before is at risk.
    await service.send(MESSAGE).then(() => sleep(10));
    receiver.respond = lose;
    await assert.rejects(service.send(MESSAGE), Unanswered);
    await sleep(300);
    assert.equal(receiver.requests.length, 2);
  }
});
