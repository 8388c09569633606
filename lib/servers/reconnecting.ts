import { join } from "node:path/posix";
import pLimit from "p-limit";
import type { Content } from "../formats/content.ts";
import { log } from "../log.ts";
import { reasonOf } from "../errors.ts";
import { awaitedLater } from "../promises.ts";
import type { Connection, Entry, Server, Stamp } from "./server.ts";

/** After this many breaks with no finished download or move between them, the server counts as down. */
const MAX_BREAKS = 3;

/** What every protocol shares: paths under one base, errors that name the server, and a connection that is reopened. */
export class ReconnectingServer implements Server {
  /** A failed attempt stays here, so that a dead server costs a run one wait, not one for each file. */
  private connection?: Promise<Connection>;
  private breaks = 0;

  private inTurn: <T>(operation: () => Promise<T>) => Promise<T>;

  constructor(
    private name: string,
    private base: string,
    isSerial: boolean,
    private connect: () => Promise<Connection>,
  ) {
    this.inTurn = isSerial ? pLimit(1) : (operation) => operation();
  }

  async list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    const entries = await this.repeatable("list", folder, (connection, path) => connection.list(path, wanted));
    // A folder that changes while it is listed can repeat a name, and the file would then be delivered twice.
    const distinct = [...new Map(entries.map((entry) => [entry.name, entry])).values()];
    // A name is joined to paths, so it must not lead out of its folder.
    return distinct.filter(({ name }) => !name.includes("/") && name !== "." && name !== "..");
  }

  stat(path: string): Promise<Stamp | undefined> {
    return this.repeatable("look at", path, (connection, path) => connection.stat(path));
  }

  /** Repeated only if nothing has been handed over, since the file may have changed meanwhile. */
  read(path: string, size: number, take: (chunk: Uint8Array) => void): Promise<void> {
    let hasBegun = false;
    return this.progress(this.repeatable("download", path, (connection, path) => {
      if (hasBegun) throw new Error("the connection broke");
      return connection.read(path, size, (chunk) => (hasBegun = true, take(chunk)));
    }));
  }

  write(path: string, content: Content): Promise<void> {
    return this.repeatable("write", path, (connection, path) => connection.write(path, content));
  }

  /** Never repeated: the first attempt may have worked, and a new upload may have the name by now. */
  rename(from: string, to: string): Promise<void> {
    const move = (connection: Connection, path: string): Promise<void> => connection.rename(path, this.locate(to));
    return this.progress(this.once(`move a file to ${to} from`, from, move));
  }

  remove(path: string): Promise<void> {
    return this.once("remove", path, (connection, path) => connection.remove(path));
  }

  makeFolder(path: string): Promise<void> {
    return this.repeatable("make the folder", path, (connection, path) => connection.makeFolder(path));
  }

  close(): void {
    this.connection?.then((connection) => connection.close(), () => {});
  }

  private locate(path: string): string {
    return join("/", this.base, path);
  }

  private async progress<T>(operation: Promise<T>): Promise<T> {
    const result = await operation;
    this.breaks = 0;
    return result;
  }

  private repeatable<T>(verb: string, path: string, action: Action<T>): Promise<T> {
    return this.inTurn(() => this.attempt(verb, path, action, true));
  }

  private once<T>(verb: string, path: string, action: Action<T>): Promise<T> {
    return this.inTurn(() => this.attempt(verb, path, action, false));
  }

  private async attempt<T>(verb: string, path: string, action: Action<T>, mayRepeat: boolean): Promise<T> {
    const opening = this.connection ??= this.connect().catch((cause) => this.fail("connect", cause));
    const connection = await opening;
    const wasBroken = connection.isBroken;
    try {
      if (wasBroken) throw new Error("The server closed the connection");
      return await action(connection, this.locate(path));
    } catch (cause) {
      if (connection.isBroken && this.connection === opening) this.forget(connection, cause, wasBroken);
      if (!connection.isBroken || !(mayRepeat || wasBroken)) this.fail(`${verb} ${path}`, cause);
    }
    return this.attempt(verb, path, action, wasBroken && mayRepeat);
  }

  private forget(connection: Connection, cause: unknown, wasIdle: boolean): void {
    connection.close();
    if (!wasIdle) log.warn("A connection broke", { server: this.name, reason: reasonOf(cause) });
    this.connection = undefined;
    if (++this.breaks < MAX_BREAKS) return;
    this.connection = awaitedLater(Promise.try(() => this.fail("keep a connection", cause)));
  }

  private fail(action: string, cause: unknown): never {
    throw new Error(`Server ${this.name}: cannot ${action}: ${reasonOf(cause)}`, { cause });
  }
}

type Action<T> = (connection: Connection, path: string) => Promise<T>;
