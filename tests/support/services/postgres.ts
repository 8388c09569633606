import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { Daemon, findProgram, freePort, HOST, IS_ROOT, owning, run, scratchFolder, succeeds } from "./process.ts";

const INSTALLED = "/usr/lib/postgresql";
const USER = "filehub";
const PASSWORD = "postgres-test-password";
const NOBODY = 65534;

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A real PostgreSQL server with its default durability. */
export async function startPostgres() {
  const versions = existsSync(INSTALLED) ? readdirSync(INSTALLED) : [];
  const programs = dirname(findProgram("initdb", "postgresql", versions.map((name) => `${INSTALLED}/${name}/bin`)));
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "postgres");
  const port = freePort();
  const urlOf = (database: string) => `postgres://${USER}:${PASSWORD}@${HOST}:${port}/${database}`;
  const psql = (url: string, statement: string) => run([`${programs}/psql`, "-XAtc", statement, url]);

  // PostgreSQL refuses to run as root.
  const asOwner = IS_ROOT ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];
  if (IS_ROOT) await Deno.chown(folder, NOBODY, NOBODY);
  await Deno.writeTextFile(`${folder}/password`, PASSWORD);
  const cluster = ["--encoding=UTF8", "--no-locale", "--no-sync", "--auth=scram-sha-256", "--pwfile=password"];
  await run([...asOwner, `${programs}/initdb`, "-D", "data", "-U", USER, ...cluster], { cwd: folder });

  const daemon = stack.use(
    new Daemon({
      command: [...asOwner, `${programs}/postgres`, "-D", "data", "-h", HOST, "-p", String(port), "-k", ""],
      folder,
      isReady: () => succeeds(psql(urlOf("postgres"), "select")),
      stopSignal: "SIGINT",
    }),
  );
  await daemon.start();

  let databases = 0;
  return owning(stack, {
    port,
    /** Runs one statement through psql and returns its rows, with `|` between the columns. */
    psql,
    /** Makes an empty database and returns its URL. */
    async createDatabase(): Promise<string> {
      const name = `test_${++databases}`;
      await psql(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
    stop: () => daemon.stop(),
    start: () => daemon.start(),
    async restart(): Promise<void> {
      await daemon.stop();
      await daemon.start();
    },
  });
}
