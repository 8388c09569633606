import { Buffer } from "node:buffer";
import { dirname } from "node:path/posix";
import type { Client as Ssh, FileEntryWithStats, SFTPWrapper, Stats } from "ssh2-types";
import type { Content } from "../formats/content.ts";
import { type Connection, type Entry, SILENCE_MS, type Stamp } from "./server.ts";
import { bundleRequests } from "./sftp-packets.ts";
import { awaitedLater } from "../promises.ts";

const NO_SUCH_FILE = 2;
const END_OF_FILE = 1;
const WATCH_MS = 1000;
const READ_BYTES = 250_000;
const READS_IN_FLIGHT = 8;

type Callback<T> = (error?: Error | null, result?: T) => void;

/**
 * Requests go straight to the SFTP channel, where any number can be in flight. The client's own methods add listeners
 * and round trips to each call.
 */
export class SftpConnection implements Connection {
  isBroken = false;
  private pending = new Set<(error: Error) => void>();
  /** Counted in ticks, not by the clock, so that a pause of our own is not blamed on the server. */
  private silentMs = 0;
  private watchdog = setInterval(() => this.watch(), WATCH_MS);

  constructor(private ssh: Ssh, private sftp: SFTPWrapper) {
    bundleRequests(sftp);
    for (const source of [ssh, sftp] as NodeJS.EventEmitter[]) {
      source.prependListener("error", (error: Error) => this.close(error.message));
      for (const event of ["end", "close"]) source.prependListener(event, () => this.close());
    }
  }

  async list(folder: string): Promise<Entry[]> {
    const handle = await this.request<Buffer>((done) => this.sftp.opendir(folder, done));
    const entries: Entry[] = [];
    try {
      while (true) {
        const page = await this.request<FileEntryWithStats[]>((done) => this.sftp.readdir(handle, done), END_OF_FILE);
        if (!page) return entries;
        for (const { filename, attrs } of page) {
          entries.push({ name: filename, kind: kindOf(attrs), ...stampOf(attrs) });
        }
      }
    } finally {
      this.release(handle);
    }
  }

  async stat(path: string): Promise<Stamp | undefined> {
    const stats = await this.request<Stats>((done) => this.sftp.lstat(path, done), NO_SUCH_FILE);
    return stats && stampOf(stats);
  }

  async read(path: string, size: number, take: (chunk: Uint8Array) => void): Promise<void> {
    const handle = await this.request<Buffer>((done) => this.sftp.open(path, "r", done));
    const reads: Promise<Buffer>[] = [];
    try {
      for (let asked = 0, taken = 0; taken < size;) {
        for (; asked < size && reads.length < READS_IN_FLIGHT; asked += READ_BYTES) {
          reads.push(awaitedLater(this.readRange(handle, asked, Math.min(READ_BYTES, size - asked))));
        }
        const chunk = await reads.shift()!;
        if (chunk.length > 0) take(chunk);
        if (chunk.length < READ_BYTES) return;
        taken += chunk.length;
      }
    } finally {
      this.release(handle);
    }
  }

  /** It is short only where the file ends. */
  private async readRange(handle: Buffer, start: number, size: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(size);
    let length = 0;
    while (length < size) {
      const count = await this.request<number>((done) =>
        this.sftp.read(handle, bytes, length, size - length, start + length, done)
      );
      if (!count) break;
      length += count;
    }
    return bytes.subarray(0, length);
  }

  write(path: string, content: Content): Promise<void> {
    return this.request((done) =>
      "path" in content
        ? this.sftp.fastPut(content.path, path, { step: this.heard }, done)
        : this.sftp.writeFile(path, Buffer.from(content.bytes), done)
    );
  }

  rename(from: string, to: string): Promise<void> {
    return this.request((done) => this.sftp.rename(from, to, done));
  }

  remove(path: string): Promise<void> {
    return this.request((done) => this.sftp.unlink(path, done));
  }

  async makeFolder(path: string): Promise<void> {
    if (path === dirname(path) || await this.stat(path)) return;
    await this.makeFolder(dirname(path));
    await this.request((done) => this.sftp.mkdir(path, done)).catch(async (error) => {
      // Another worker may have made it.
      if (!await this.stat(path)) throw error;
    });
  }

  close(reason = "the connection was closed"): void {
    if (this.isBroken) return;
    this.isBroken = true;
    clearInterval(this.watchdog);
    for (const fail of this.pending) fail(new Error(reason));
    this.ssh.end().destroy();
  }

  /** Resolves to undefined if the server answers with the status `expected`. */
  private request<T = void>(send: (done: Callback<T>) => void): Promise<T>;
  private request<T>(send: (done: Callback<T>) => void, expected: number): Promise<T | undefined>;
  private request<T>(send: (done: Callback<T>) => void, expected?: number): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      if (this.isBroken) throw new Error("the connection was closed");
      send((error, result) => {
        this.heard();
        this.pending.delete(reject);
        if (!error || (expected && "code" in error && error.code === expected)) resolve(result);
        else reject(error);
      });
      this.pending.add(reject);
    });
  }

  /** Nothing depends on the answer, so no one waits for it. */
  private release(handle: Buffer): void {
    if (!this.isBroken) this.sftp.close(handle, () => {});
  }

  private heard = (): void => {
    this.silentMs = 0;
  };

  private watch(): void {
    this.silentMs = this.pending.size > 0 ? this.silentMs + WATCH_MS : 0;
    if (this.silentMs > SILENCE_MS) this.close(`the server was silent for ${SILENCE_MS / 1000} s`);
  }
}

function kindOf(stats: Stats): Entry["kind"] {
  return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "link";
}

function stampOf({ size, mtime }: Stats): Stamp {
  return { size, modifiedMs: mtime * 1000 };
}
