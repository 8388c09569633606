import { Buffer } from "node:buffer";
import { dirname, join } from "node:path/posix";
import { Readable, Writable } from "node:stream";
import { TLSSocket } from "node:tls";
import { Client, FTPError } from "basic-ftp";
import pLimit from "p-limit";
import type { Content } from "../formats/content.ts";
import type { ServerSettings } from "../settings/server.ts";
import { type Connection, type Entry, SILENCE_MS, type Stamp } from "./server.ts";

const UNAVAILABLE = 550;
const CLOSING = 421;
const NO_STAMP: Stamp = { size: 0, modifiedMs: 0 };

export async function connectFtp(server: ServerSettings<"ftp" | "ftps">): Promise<Connection> {
  const { url } = server;
  const secure = server.scheme === "ftps" && (server.implicit_tls ? "implicit" : true);
  const client = new Client(SILENCE_MS);
  try {
    await client.access({
      host: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port || (secure === "implicit" ? 990 : 21)),
      user: decodeURIComponent(url.username) || undefined,
      password: server.password ?? (decodeURIComponent(url.password) || undefined),
      secure,
    });
    return new FtpConnection(client);
  } catch (error) {
    client.close();
    throw error;
  }
}

class FtpConnection implements Connection {
  /** FTP runs one operation at a time. */
  private turns = pLimit(1);
  private isOldTls: boolean;

  constructor(private client: Client) {
    const { socket } = client.ftp;
    this.isOldTls = socket instanceof TLSSocket && socket.getProtocol() !== "TLSv1.3";
    socket.setNoDelay(true);
  }

  get isBroken(): boolean {
    return this.client.closed;
  }

  list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    return this.inTurn(async () => {
      // Given a path, LIST would expand its brackets, and show a missing folder as empty.
      await this.client.cd(folder);
      const entries: Entry[] = [];
      for (const { name, isFile, isDirectory, size, modifiedAt } of await this.client.list().catch(this.explain)) {
        const kind = isFile ? "file" : isDirectory ? "folder" : "link";
        // Without MLSD, a listing's times are in an unknown zone and to the minute.
        const mustAsk = !modifiedAt && isFile && wanted(name) && !name.includes("\uFFFD");
        const time = mustAsk ? await this.client.lastMod(join(folder, name)).catch(ifUnavailable) : modifiedAt;
        if (time || !mustAsk) entries.push({ name, kind, ...(time ? stampOf(size, time) : NO_STAMP) });
      }
      return entries;
    });
  }

  stat(path: string): Promise<Stamp | undefined> {
    const ask = async (): Promise<Stamp> => stampOf(await this.client.size(path), await this.client.lastMod(path));
    return this.inTurn(() => ask().catch(ifUnavailable));
  }

  async read(path: string): Promise<Uint8Array> {
    const chunks: Buffer[] = [];
    const collector = new Writable({ write: (chunk, _, done) => (chunks.push(chunk), done()) });
    await this.inTurn(() => this.client.downloadTo(collector, path));
    return Buffer.concat(chunks);
  }

  async download(path: string, localPath: string): Promise<void> {
    await this.inTurn(() => this.client.downloadTo(localPath, path));
  }

  async write(path: string, content: Content): Promise<void> {
    const source = "path" in content ? content.path : Readable.from([content.bytes]);
    await this.inTurn(() => this.client.uploadFrom(source, path));
  }

  async rename(from: string, to: string): Promise<void> {
    await this.inTurn(() => this.client.rename(from, to));
  }

  async remove(path: string): Promise<void> {
    await this.inTurn(() => this.client.remove(path));
  }

  async makeFolder(path: string): Promise<void> {
    const exists = (): Promise<unknown> => this.inTurn(() => this.client.cd(path).catch(ifUnavailable));
    if (path === dirname(path) || await exists()) return;
    await this.makeFolder(dirname(path));
    await this.inTurn(() => this.client.send(`MKD ${path}`)).catch(async (error) => {
      // Another worker may have made it.
      if (!await exists()) throw error;
    });
  }

  close(): void {
    this.client.close();
  }

  private inTurn<T>(operation: () => Promise<T>): Promise<T> {
    return this.turns(operation).catch((error) => {
      // After anything but the server's own refusal, its next answer might belong to this operation.
      if (!(error instanceof FTPError) || error.code === CLOSING) this.close();
      throw error;
    });
  }

  /** A listing is the first transfer of every session, so this is where TLS trouble shows. */
  private explain = (cause: Error): never => {
    if (!this.isOldTls || !/FIN packet|reuse|ECONNRESET/i.test(cause.message)) throw cause;
    throw new Error(
      "the server speaks TLS 1.2 and seems to require TLS session reuse, which does not work under Deno. " +
        `Ask its owner to allow TLS 1.3, to stop requiring reuse, or for SFTP (${cause.message})`,
      { cause },
    );
  };
}

function ifUnavailable(error: unknown): undefined {
  if (!(error instanceof FTPError && error.code === UNAVAILABLE)) throw error;
}

/** To the second, since some servers give fractions in a listing but not when asked. */
function stampOf(size: number, time: Date): Stamp {
  return { size, modifiedMs: Math.floor(time.getTime() / 1000) * 1000 };
}
