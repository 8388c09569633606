/** What every real server needs: a free port, a scratch folder, and a process that is started, awaited and ended. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const HOST = "127.0.0.1";
export const IS_ROOT = Deno.uid() === 0;

const START_TIMEOUT_MS = 90_000;
const LOG_TAIL_LENGTH = 4000;

export function freePort(): number {
  using listener = Deno.listen({ hostname: HOST, port: 0 });
  return listener.addr.port;
}

/** A temporary folder that `stack` removes. */
export async function scratchFolder(stack: AsyncDisposableStack, name: string): Promise<string> {
  const folder = await Deno.makeTempDir({ prefix: `filehub-${name}-` });
  stack.defer(() => Deno.remove(folder, { recursive: true }));
  return folder;
}

/** Gives `server` the clean-up collected in `stack`, which until now would have run if the start had failed. */
export function owning<T extends object>(stack: AsyncDisposableStack, server: T): T & AsyncDisposable {
  const owned = stack.move();
  return Object.assign(server, { [Symbol.asyncDispose]: () => owned.disposeAsync() });
}

/** Where .ci/install puts what Debian cannot install side by side, or does not have. */
export const TOOLS = join(import.meta.dirname!, "../../../.cache");

export function findProgram(name: string, debianPackage?: string, folders: string[] = []): string {
  const installed = ["servers/bin", "debian/usr/sbin", "debian/usr/bin"].map((folder) => join(TOOLS, folder));
  const searched = [...folders, ...installed, ...(Deno.env.get("PATH") ?? "").split(":"), "/usr/sbin"];
  const path = searched.map((folder) => `${folder}/${name}`).find((path) => existsSync(path));
  if (path) return path;
  const remedy = debianPackage ? `On Debian: apt install ${debianPackage}` : "Run .ci/install";
  throw new Error(`This test needs ${name}, which is not installed. ${remedy}`);
}

/** Runs a command to its end and returns what it printed. */
export async function run([program, ...args]: string[], options: Deno.CommandOptions = {}): Promise<string> {
  const output = await new Deno.Command(program, { args, stdin: "null", ...options }).output();
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!output.success) throw new Error(`${program} ended with ${output.code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Takes away root's right to ignore file modes, so that `chmod 555` binds the server as it would any owner. */
export function boundByFileModes(command: string[]): string[] {
  if (!IS_ROOT) return command;
  return [findProgram("setpriv", "util-linux"), "--bounding-set=-dac_override,-dac_read_search", ...command];
}

interface DaemonOptions {
  command: string[];
  folder: string;
  env?: Record<string, string>;
  isReady(): Promise<boolean>;
  stopSignal?: Deno.Signal;
}

/** A server process that can be stopped and started again. Its output goes to `server.log` in its folder. */
export class Daemon implements AsyncDisposable {
  #child?: Deno.ChildProcess;

  constructor(private readonly options: DaemonOptions) {}

  async start(): Promise<void> {
    const { command, folder, env, isReady } = this.options;
    const args = ["-c", 'exec "$@" >>server.log 2>&1', "sh", ...command];
    const child = this.#child = new Deno.Command("sh", { args, cwd: folder, env, stdin: "null" }).spawn();
    child.status.then(() => this.#child === child && (this.#child = undefined));
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!await isReady()) {
      if (!this.#child || Date.now() > deadline) {
        throw new Error(`${command.join(" ")} did not start:\n${(await this.log()).slice(-LOG_TAIL_LENGTH)}`);
      }
      await sleep(50);
    }
  }

  async stop(signal: Deno.Signal = this.options.stopSignal ?? "SIGTERM"): Promise<void> {
    const child = this.#child;
    child?.kill(signal);
    await child?.status;
  }

  log(): Promise<string> {
    return Deno.readTextFile(`${this.options.folder}/server.log`);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}

export async function isListening(port: number): Promise<boolean> {
  try {
    (await Deno.connect({ hostname: HOST, port })).close();
    return true;
  } catch {
    return false;
  }
}

export function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(() => true, () => false);
}

/** The `key=value` lines that vsftpd and Kafka read. */
export function properties(values: Record<string, string | number | boolean>): string {
  return Object.entries(values).map(([key, value]) => `${key}=${value}\n`).join("");
}
