import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import {
  Daemon,
  findProgram,
  freePort,
  HOST,
  IS_ROOT,
  isListening,
  owning,
  properties,
  run,
  scratchFolder,
  succeeds,
} from "./process.ts";

const INSTALLED = "/usr/lib/postgresql";
const USER = "filehub";
const PASSWORD = "postgres-test-password";
const NOBODY = 65534;

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

// PostgreSQL and PgBouncer refuse to run as root.
const asOwner = IS_ROOT ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [];

/** A real PostgreSQL server with its default durability. Its Unix socket is in `folder`. */
export async function startPostgres() {
  const versions = existsSync(INSTALLED) ? readdirSync(INSTALLED) : [];
  const programs = dirname(findProgram("initdb", "postgresql", versions.map((name) => `${INSTALLED}/${name}/bin`)));
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "postgres");
  const port = freePort();
  const urlOf = (database: string) => `postgres://${USER}:${PASSWORD}@${HOST}:${port}/${database}`;
  const psql = (url: string, statement: string) => run([`${programs}/psql`, "-XAtc", statement, url]);

  if (IS_ROOT) await Deno.chown(folder, NOBODY, NOBODY);
  await Deno.writeTextFile(`${folder}/password`, PASSWORD);
  const cluster = ["--encoding=UTF8", "--no-locale", "--no-sync", "--auth=scram-sha-256", "--pwfile=password"];
  await run([...asOwner, `${programs}/initdb`, "-D", "data", "-U", USER, ...cluster], { cwd: folder });

  const daemon = stack.use(
    new Daemon({
      command: [...asOwner, `${programs}/postgres`, "-D", "data", "-h", HOST, "-p", String(port), "-k", folder],
      folder,
      isReady: () => succeeds(psql(urlOf("postgres"), "select")),
      stopSignal: "SIGINT",
    }),
  );
  await daemon.start();

  let databases = 0;
  return owning(stack, {
    port,
    folder,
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

/** A real PgBouncer before the server on `serverPort`, with its defaults but for these lines. */
export async function startPgbouncer(serverPort: number, settings = "") {
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "pgbouncer");
  const port = freePort();
  if (IS_ROOT) await Deno.chown(folder, NOBODY, NOBODY);
  // A copy, since its user may not be able to enter the checkout.
  await Deno.copyFile(findProgram("pgbouncer"), `${folder}/pgbouncer`);
  await Deno.writeTextFile(`${folder}/users`, `"${USER}" "${PASSWORD}"\n`);
  const own = properties({
    listen_addr: HOST,
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "scram-sha-256",
    auth_file: "users",
  });
  await Deno.writeTextFile(
    `${folder}/ini`,
    `[databases]\n* = host=${HOST} port=${serverPort}\n[pgbouncer]\n${own}${settings}\n`,
  );
  const command = [...asOwner, "./pgbouncer", "ini"];
  await stack.use(new Daemon({ command, folder, isReady: () => isListening(port), stopSignal: "SIGKILL" })).start();
  return owning(stack, { port });
}
