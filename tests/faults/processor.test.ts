import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { denoArguments } from "../../lib/tasks.js";
import { Hub } from "../support/hub.ts";
import { folders } from "../transform/support.ts";

Deno.test("an outside processor, and what it started, dies when its job is killed", async () => {
  // The processor's own child holds a connection, which closes when it dies.
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const script = `await (await Deno.connect({ port: ${listener.addr.port} })).read(new Uint8Array(1))`;
  const processor = ["sh", "-c", '"$0" eval "$1" ; exit $?', Deno.execPath(), script, "{in}"];
  using hub = new Hub({ transform: { feed: { ...folders, split: "/a/r", processor, deliver: { folder: "out" } } } });
  const args = [...denoArguments("preview"), "--feed", "feed", hub.write("input.xml", "<a><r/></a>")];
  const job = new Deno.Command(Deno.execPath(), { args, cwd: hub.folder, env: { TMPDIR: hub.work } }).spawn();
  using connection = await Promise.race([listener.accept(), job.status.then(() => assert.fail("the job ended"))]);
  job.kill("SIGKILL");
  await job.status;
  const outcome = await Promise.race([connection.read(new Uint8Array(1)), setTimeout(10_000, "alive", { ref: false })]);
  assert.equal(outcome, null);
});
