import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, rmSync } from "node:fs";
import { COMMANDS } from "../../bin/commands.js";
import { projectPath } from "../support/hub.ts";
import { freePort, HOST, run, scratchFolder } from "../support/services/process.ts";
import { ACME_ORDER, eventually, exits, outcomesIn, put, start } from "./support.ts";

const INSTALL = ["npm", "install", "--no-audit", "--no-fund"];
const ACME_FEED = String.raw`
[intake.acme]
server = "partners"
path = "/acme"
pattern = '.*\.csv'
mapper = "mappers/acme.ts"
`;

const installers = {
  async "a tarball, installed globally"(checkout, home) {
    const tarball = (await run(["npm", "pack", "--silent"], { cwd: checkout })).trim();
    await run([...INSTALL, "--global", "--prefix", `${home}/global`, `${checkout}/${tarball}`]);
    return `${home}/global/bin/filehub`;
  },
  async "a git URL, installed into a CommonJS project"(checkout, home) {
    const git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"];
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"]]) await run([...git, ...args]);
    put(`${home}/work/package.json`, '{ "type": "commonjs" }');
    await run([...INSTALL, `git+file://${checkout}`], { cwd: `${home}/work` });
    return `${home}/work/node_modules/.bin/filehub`;
  },
};

async function copyProject(target) {
  const listing = await run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: projectPath(""),
  });
  for (const path of listing.split("\0").filter((path) => path && existsSync(projectPath(path)))) {
    cpSync(projectPath(path), `${target}/${path}`);
  }
}

for (const [way, install] of Object.entries(installers)) {
  Deno.test(`the package works from ${way}`, async (t) => {
    await using stack = new AsyncDisposableStack();
    const home = await scratchFolder(stack, "package");
    const [checkout, cwd] = [`${home}/checkout`, `${home}/work`];
    await Deno.mkdir(cwd);
    await copyProject(checkout);
    // What a user has made of the checkout stays out of the package.
    put(`${checkout}/filehub.toml`, 'database = "postgres://user:secret@127.0.0.1:1/real"');
    const command = await install(checkout, home);
    rmSync(checkout, { recursive: true });
    // With only Node on the path, no other Deno can stand in for the package's.
    await Deno.mkdir(`${home}/path`);
    await Deno.symlink((await run(["node", "-p", "process.execPath"])).trim(), `${home}/path/node`);
    const env = { PATH: `${home}/path`, DENO_DIR: `${home}/deno` };
    const filehub = (...args) => start([command, ...args], { cwd, env });

    await t.step("it offers the users' commands and no other task", async () => {
      const { stdout } = await exits(0, filehub("--help"));
      for (const name of Object.keys(COMMANDS)) assert.match(stdout, new RegExp(`^  ${name} `, "m"));
      assert.match((await exits(2, filehub("test"))).stderr, /no command test/);
      assert.match((await exits(2, filehub())).stderr, /^Usage/);
    });

    await t.step("demo runs from an empty cache", async () => {
      const { stdout } = await exits(0, filehub("demo"));
      assert.match(stdout, /GF-10231 .* 582\.00 USD/);
      assert.match(stdout, /filehub serve --config/);
    });

    await t.step("intake takes the user's own mapper, and its exit codes pass through", async () => {
      await exits(2, filehub("intake"));
      await exits(0, filehub("init"));
      cpSync(projectPath("deploy/kubernetes/example/mappers/acme.ts"), `${cwd}/mappers/acme.ts`);
      appendFileSync(`${cwd}/filehub.toml`, ACME_FEED);
      assert.match((await exits(1, filehub("intake"))).stderr, /acme/);
      put(`${cwd}/data/drop/acme/order.csv`, ACME_ORDER);
      assert.deepEqual(outcomesIn(await exits(0, filehub("intake", "--json"))), { "order.csv": "processed" });
    });

    await t.step("a signal reaches Deno, and a death by signal comes back", async () => {
      put(
        `${cwd}/mappers/acme.ts`,
        'Deno.writeTextFileSync("waiting", ""); await new Promise(() => setInterval(Date));',
      );
      const preview = filehub("preview", "--feed", "acme", "filehub.toml");
      await eventually(() => Deno.stat(`${cwd}/waiting`))
        .finally(() => preview.child.kill("SIGTERM"));
      assert.equal((await preview.finished).signal, "SIGTERM");
    });

    await t.step("serve stops in good order on SIGTERM", async () => {
      const port = freePort();
      appendFileSync(`${cwd}/filehub.toml`, `[serve]\nlisten = "${HOST}:${port}"\n`);
      const serve = filehub("serve");
      await eventually(async () => assert.match(await (await fetch(`http://${HOST}:${port}/readyz`)).text(), /"ready"/))
        .finally(() => serve.child.kill("SIGTERM"));
      assert.match((await exits(0, serve)).stderr, /Stopping/);
    });
  });
}

Deno.test("every place that pins Deno names the same version", () => {
  const read = (path) => Deno.readTextFileSync(projectPath(path));
  const version = JSON.parse(read("package.json")).peerDependencies.deno;
  for (const path of ["Containerfile", "deploy/compose/compose.yaml"]) {
    assert.equal(read(path).match(/denoland\/deno:debian-(\S+)/)[1], version, path);
  }
});
