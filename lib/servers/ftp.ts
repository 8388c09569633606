import type { Buffer } from "node:buffer";
import { dirname, join } from "node:path/posix";
import { Readable, Writable } from "node:stream";
import { Client, FTPError } from "basic-ftp";
import type { Content } from "../formats/content.ts";
import type { ServerSettings } from "../settings/server.ts";
import { type Connection, type Entry, hostOf, SILENCE_MS, type Stamp } from "./server.ts";

const UNAVAILABLE = 550;
const CLOSING = 421;
const NO_STAMP: Stamp = { size: 0, modifiedMs: 0 };

export async function connectFtp(server: ServerSettings<"ftp" | "ftps">): Promise<Connection> {
  const { url } = server;
  const secure = server.scheme === "ftps" && (server.implicit_tls ? "implicit" : true);
  const address = { host: hostOf(url), port: Number(url.port || (secure === "implicit" ? 990 : 21)) };
  const client = new Client(SILENCE_MS);
  try {
    await client.access({
      ...address,
      user: decodeURIComponent(url.username) || undefined,
      password: server.password ?? (decodeURIComponent(url.password) || undefined),
      secure,
      // Servers want a transfer to reuse the login's TLS session, which Deno does only if both name the same address.
      secureOptions: address,
    });
    client.ftp.socket.setNoDelay(true);
    return new FtpConnection(client);
  } catch (error) {
    client.close();
    throw error;
  }
}

/** It must be given one operation at a time. */
class FtpConnection implements Connection {
  constructor(private client: Client) {}

  get isBroken(): boolean {
    return this.client.closed;
  }

  async list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    // Given a path, LIST would expand its brackets, and show a missing folder as empty.
    await this.guard(this.client.cd(folder));
    const entries: Entry[] = [];
    for (const { name, isFile, isDirectory, size, modifiedAt } of await this.guard(this.client.list())) {
      const kind = isFile ? "file" : isDirectory ? "folder" : "link";
      // Without MLSD, a listing's times are in an unknown zone and to the minute.
      const mustAsk = !modifiedAt && isFile && wanted(name) && !/[\uFFFD\p{Cc}]/u.test(name);
      const time = mustAsk ? await this.ifAvailable(this.client.lastMod(join(folder, name))) : modifiedAt;
      if (time || !mustAsk) entries.push({ name, kind, ...(time ? stampOf(size, time) : NO_STAMP) });
    }
    return entries;
  }

  stat(path: string): Promise<Stamp | undefined> {
    return this.ifAvailable(
      this.client.size(path).then(async (size) => stampOf(size, await this.client.lastMod(path))),
    );
  }

  async write(path: string, content: Content): Promise<void> {
    await this.guard(this.client.uploadFrom("path" in content ? content.path : Readable.from([content.bytes]), path));
  }

  async rename(from: string, to: string): Promise<void> {
    await this.guard(this.client.rename(from, to));
  }

  async remove(path: string): Promise<void> {
    await this.guard(this.client.remove(path));
  }

  async makeFolder(path: string): Promise<void> {
    if (path === dirname(path) || await this.ifAvailable(this.client.cd(path))) return;
    await this.makeFolder(dirname(path));
    await this.guard(this.client.send(`MKD ${path}`)).catch(async (error) => {
      // Another worker may have made it.
      if (!await this.ifAvailable(this.client.cd(path))) throw error;
    });
  }

  close(): void {
    this.client.close();
  }

  /** `take` is synchronous, because under Deno a TLS socket that is paused near its end may never go on. */
  async read(path: string, _size: number, take: (chunk: Buffer) => void): Promise<void> {
    function write(chunk: Buffer, _: unknown, done: (error?: Error) => void): void {
      try {
        take(chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    }
    await this.guard(this.client.downloadTo(new Writable({ write, highWaterMark: 2 ** 30 }), path));
  }

  private guard<T>(operation: Promise<T>): Promise<T> {
    return operation.catch((error) => {
      // After anything but the server's own refusal, its next answer might belong to this operation.
      if (!(error instanceof FTPError) || error.code === CLOSING) this.close();
      throw error;
    });
  }

  private ifAvailable<T>(operation: Promise<T>): Promise<T | undefined> {
    return this.guard(operation).catch((error) => {
      if (!(error instanceof FTPError && error.code === UNAVAILABLE)) throw error;
      return undefined;
    });
  }
}

/** To the second, since some servers give fractions in a listing but not when asked. */
function stampOf(size: number, time: Date): Stamp {
  return { size, modifiedMs: Math.floor(time.getTime() / 1000) * 1000 };
}
