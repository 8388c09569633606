import { Buffer } from "node:buffer";
import { dirname, join } from "node:path/posix";
import pLimit from "p-limit";
import pMap from "p-map";
import type { FileEntryWithStats, Stats } from "ssh2-types";
import { chunksOf, type Content } from "../formats/content.ts";
import { awaitedLater } from "../promises.ts";
import type { Connection, Durability, Entry, Stamp } from "./server.ts";
import { END_OF_FILE, NO_SUCH_FILE, type SftpChannel, statusOf } from "./sftp-channel.ts";
import { offersFsync, readLimitOf } from "./sftp-packets.ts";
import { Stamps } from "./stamps.ts";

/** SSH's window, as ssh2 sets it. To ask for more at once would only hold memory. */
const WINDOW_BYTES = 2 * 1024 * 1024;
const SMALL_READ_BYTES = 16 * 1024;
/** Every server takes this much in one request. */
const WRITE_BYTES = 31_000;
const WRITES_IN_FLIGHT = 64;
const TYPE_BITS = 0o170000;

export class SftpConnection implements Connection {
  private stamps = new Stamps({ list: (folder) => this.readFolder(folder), ask: (path) => this.ask(path) });
  private readBytes: number;
  /** Shared by all files. */
  private largeReads: ReturnType<typeof pLimit>;

  constructor(private channel: SftpChannel) {
    this.readBytes = readLimitOf(channel.sftp);
    this.largeReads = pLimit(2 * Math.ceil(WINDOW_BYTES / this.readBytes));
  }

  get isBroken(): boolean {
    return this.channel.isBroken;
  }

  list(folder: string, wanted: (name: string) => boolean): Promise<Entry[]> {
    return this.stamps.list(folder, wanted);
  }

  stat(path: string): Promise<Stamp | undefined> {
    return this.stamps.stat(path);
  }

  async read(path: string, size: number, take: (chunk: Uint8Array) => void): Promise<void> {
    const { readBytes } = this;
    await this.withHandle(await this.channel.open((sftp, done) => sftp.open(path, "r", done)), async (handle) => {
      const reads: Promise<Buffer>[] = [];
      for (let asked = 0, taken = 0; taken < size; taken += readBytes) {
        for (; asked < size && asked - taken < WINDOW_BYTES; asked += readBytes) {
          const range = [handle, asked, Math.min(readBytes, size - asked)] as const;
          const read = (): Promise<Buffer> => this.readRange(...range);
          reads.push(awaitedLater(size > SMALL_READ_BYTES ? this.largeReads(read) : read()));
        }
        const chunk = await reads.shift()!;
        if (chunk.length > 0) take(chunk);
        if (chunk.length < readBytes) return;
      }
    });
  }

  async write(path: string, content: Content, { durable }: Durability = {}): Promise<void> {
    const handle = await this.channel.open((sftp, done) => sftp.open(path, "w", done));
    let size = 0;
    try {
      await pMap(chunksOf(content, WRITE_BYTES), ({ buffer, byteOffset, length }) => {
        const [bytes, position] = [Buffer.from(buffer, byteOffset, length), (size += length) - length];
        return this.channel.request((sftp, done) => sftp.write(handle, bytes, 0, length, position, done));
      }, { concurrency: WRITES_IN_FLIGHT });
      if (durable) await this.sync(handle);
    } finally {
      // Some servers store a file only as it is closed, and report a failure then.
      await this.channel.release(handle);
    }
    if (durable) await this.syncFolder(dirname(path));
  }

  async rename(from: string, to: string, { durable }: Durability = {}): Promise<void> {
    await this.channel.request((sftp, done) => sftp.rename(from, to, done));
    this.stamps.forget(from);
    if (durable) await this.syncFolder(dirname(to));
  }

  async remove(path: string): Promise<void> {
    await this.channel.request((sftp, done) => sftp.unlink(path, done));
    this.stamps.forget(path);
  }

  async makeFolder(path: string): Promise<void> {
    const exists = async (): Promise<boolean> => typeof await this.ask(path) === "object";
    if (path === dirname(path) || await exists()) return;
    await this.makeFolder(dirname(path));
    await this.channel.request((sftp, done) => sftp.mkdir(path, done)).catch(async (error) => {
      // Another worker may have made it.
      if (!await exists()) throw error;
    });
  }

  close(): void {
    this.channel.close();
  }

  private async readFolder(folder: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    await this.withHandle(await this.channel.open((sftp, done) => sftp.opendir(folder, done)), async (handle) => {
      const nextPage = (): Promise<FileEntryWithStats[] | undefined> =>
        this.channel.request((sftp, done) => sftp.readdir(handle, done), END_OF_FILE);
      for (let page; (page = await nextPage());) {
        entries.push(...await pMap(page, (entry) => this.entryOf(folder, entry)));
      }
    });
    return entries;
  }

  /** Without type bits, the first letter of the line in the style of `ls -l` tells the kind, or else a question does. */
  private async entryOf(folder: string, { filename: name, longname, attrs }: FileEntryWithStats): Promise<Entry> {
    const letter = longname.match(/^([-a-z])[-rwxsStT]{9}/)?.[1];
    const isTyped = ({ mode }: Stats): boolean => (mode & TYPE_BITS) !== 0;
    const stats = isTyped(attrs) || letter ? attrs : await this.lstat(join(folder, name)).catch(() => attrs);
    const isFile = isTyped(stats) ? stats.isFile() : (letter ?? "-") === "-";
    const isFolder = isTyped(stats) ? stats.isDirectory() : letter === "d";
    return { name, kind: isFile ? "file" : isFolder ? "folder" : "link", ...stampOf(stats) };
  }

  private ask(path: string): Promise<Stamp | "missing" | "refused"> {
    return this.lstat(path).then(stampOf, (error) => {
      if (statusOf(error) === undefined) throw error;
      return statusOf(error) === NO_SUCH_FILE ? "missing" : "refused";
    });
  }

  private lstat(path: string): Promise<Stats> {
    return this.channel.request((sftp, done) => sftp.lstat(path, done));
  }

  /** It is short only where the file ends. */
  private async readRange(handle: Buffer, start: number, size: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(size);
    let length = 0;
    while (length < size) {
      const count = await this.channel.request<number>((sftp, done) =>
        sftp.read(handle, bytes, length, size - length, start + length, done)
      );
      if (!count) break;
      length += count;
    }
    return bytes.subarray(0, length);
  }

  private async sync(handle: Buffer): Promise<void> {
    if (offersFsync(this.channel.sftp)) {
      await this.channel.request((sftp, done) => sftp.ext_openssh_fsync(handle, done));
    }
  }

  /** OpenSSH lets a folder be opened like a file. Where a server does not, there is no other way to ask. */
  private async syncFolder(path: string): Promise<void> {
    if (!offersFsync(this.channel.sftp)) return;
    await this.channel.request<Buffer>((sftp, done) => sftp.open(path, "r", done))
      .then((handle) => this.sync(handle).finally(() => this.channel.request((sftp, done) => sftp.close(handle, done))))
      .catch((error) => statusOf(error) ?? Promise.reject(error));
  }

  /** Nothing depends on the answer to closing what was only read, so no one waits for it. */
  private withHandle(handle: Buffer, use: (handle: Buffer) => Promise<void>): Promise<void> {
    return use(handle).finally(() => void awaitedLater(this.channel.release(handle)));
  }
}

function stampOf({ size = 0, mtime = 0 }: Stats): Stamp {
  return { size, modifiedMs: mtime * 1000 };
}
