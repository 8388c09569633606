/** A throwaway filehub set-up in a temporary folder, whose commands run as real processes. */
import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { denoArguments } from "../../lib/tasks.js";
import { openDatabase } from "../../lib/database/database.ts";
import { jobOfFeed, loadSettings } from "../../jobs/all.ts";
import { localUpload } from "../../lib/pipeline/upload.ts";
import { succeeds } from "../../lib/settings/values.ts";
import { keepDatabase } from "./database-keeper.ts";

export const projectPath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const fixture = (path) => Deno.readTextFileSync(projectPath(`fixtures/${path}`));

const WITHOUT_DATABASE = ["preview", "mapper", "init", "demo"];

const feedFolders = { server: "partners", min_age: 0, processed: "/processed", errors: "/errors" };
export const greenfield = {
  ...feedFolders,
  path: "/in",
  pattern: "GF_(.*)\\.csv",
  mapper: projectPath("mappers/greenfield.ts"),
};
export const harbor = {
  ...feedFolders,
  path: "/in",
  pattern: "HS_(.*)\\.xml",
  mapper: projectPath("mappers/harbor.ts"),
};

export class Hub {
  folder = Deno.makeTempDirSync({ prefix: "hub-" });
  /** The commands' `$TMPDIR`. */
  work = join(this.folder, "tmp");
  env = {};
  /** Turn this off where the commands themselves must make and host the embedded database. */
  keepsDatabase = true;
  #keeper;

  /**
   * `settings` is filehub.toml as an object. By default it has the embedded database and a folder server named
   * `partners`. `drop` is where that server's files are on disk, and its folder /in is made.
   */
  constructor(settings = {}, drop = undefined) {
    this.drop = drop ?? join(this.folder, "drop");
    mkdirSync(this.work);
    mkdirSync(join(this.drop, "in"), { recursive: true });
    this.configure({ database: "embedded:db", servers: { partners: { url: `file:${this.drop}` } }, ...settings });
  }

  /** Replaces whole top-level sections. */
  configure(settings) {
    this.settings = { ...this.settings, ...settings };
    this.write("filehub.toml", stringify(this.settings));
  }

  /** Writes a file beside the settings, and returns its path. */
  write(path, content) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
    return join(this.folder, path);
  }

  /** Puts a file on the server, dated `age` seconds ago. */
  upload(path, content = "", age = 0) {
    const target = join(this.drop, path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, content);
    if (age !== 0) utimesSync(target, Date.now() / 1000 - age, Date.now() / 1000 - age);
  }

  /** The names in a folder on the server. */
  list(folder) {
    return existsSync(join(this.drop, folder)) ? readdirSync(join(this.drop, folder)).sort() : [];
  }

  download(path) {
    return Deno.readTextFileSync(join(this.drop, path));
  }

  /** Starts a command. `finished` gives its `code`, `stdout` and `stderr`, and `json` if it printed that. */
  start(name, ...args) {
    const child = new Deno.Command(Deno.execPath(), {
      args: [...denoArguments(name), ...args],
      cwd: this.folder,
      env: { TMPDIR: this.work, NO_COLOR: "1", ...this.env },
      stdin: "null",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const finished = child.output().then(({ code, ...output }) => {
      const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
      return { code, stdout, stderr, json: /^[{[][^]*[}\]]\n$/.test(stdout) ? JSON.parse(stdout) : undefined };
    });
    // Deno throws once the process has ended, which can be well before `finished`.
    const killIfRunning = () => succeeds(() => child.kill("SIGKILL"));
    return { child, finished, killIfRunning };
  }

  async run(name, ...args) {
    if (!WITHOUT_DATABASE.includes(name)) await this.#keepDatabase();
    return await this.start(name, ...args).finished;
  }

  /** What `preview` prints for a file of this content, worked out in this process. A rejection is thrown. */
  async preview(feedName, content, name = "file", flags = {}) {
    const settings = await loadSettings(join(this.folder, "filehub.toml"));
    const job = jobOfFeed(settings, feedName);
    const feed = settings.feed(feedName, job.keys);
    return await job.preview(
      localUpload(this.write(`samples/${name}`, content), feed, settings),
      feed,
      settings,
      flags,
    );
  }

  async #keepDatabase() {
    if (!this.keepsDatabase || this.settings.database !== "embedded:db") return;
    await (this.#keeper ??= keepDatabase(join(this.folder, "db"))).ready;
  }

  /** Runs a job with `--json`. The result also has `files`, and `outcomes` by file name. */
  async job(name, ...args) {
    const result = await this.run(name, "--json", ...args);
    if (!result.json) throw new Error(`${name} printed no result:\n${result.stderr}`);
    const { files } = result.json;
    return { ...result, files, outcomes: Object.fromEntries(files.map(({ name, outcome }) => [name, outcome])) };
  }

  /** The rows of one statement, on the hub's database. */
  async query(statement, parameters = []) {
    await this.#keepDatabase();
    const address = this.settings.database;
    await using database = await openDatabase(
      address.startsWith("embedded:") ? join(this.folder, address.slice("embedded:".length)) : new URL(address),
    );
    return [...await database.sql.unsafe(statement, parameters)];
  }

  [Symbol.dispose]() {
    this.#keeper?.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
