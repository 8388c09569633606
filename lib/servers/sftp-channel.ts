import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import type { Client as Ssh, SFTPWrapper } from "ssh2-types";
import { awaitedLater } from "../promises.ts";
import { SILENCE_MS } from "./server.ts";
import { bundleRequests } from "./sftp-packets.ts";

export const END_OF_FILE = 1;
export const NO_SUCH_FILE = 2;
const PERMISSION_DENIED = 3;

const WATCH_MS = 1000;
/** More than a server's keepalives come to, which go on while its SFTP hangs. */
const MIN_PROGRESS_BYTES = 4096;

export type Send<T> = (sftp: SFTPWrapper, done: (error?: Error | null, result?: T) => void) => void;

/** The status with which the server refused a request. Other errors have none. */
export function statusOf(error: unknown): number | undefined {
  const { code } = error as { code?: unknown };
  return typeof code === "number" ? code : undefined;
}

/**
 * Requests go straight to the SFTP channel, where any number can be in flight. The client's own methods add listeners
 * and round trips to each call.
 */
export class SftpChannel {
  isBroken = false;
  private pending = new Set<(error: Error) => void>();
  /** Counted in ticks, not by the clock, so that a pause of our own is not blamed on the server. */
  private silentMs = 0;
  private bytesHeard = 0;
  private watchdog = setInterval(() => this.watch(), WATCH_MS);
  private openHandles = 0;
  private nextRelease = Promise.withResolvers<void>();

  constructor(private socket: Socket, private ssh: Ssh, readonly sftp: SFTPWrapper) {
    bundleRequests(sftp, socket);
    for (const source of [ssh, sftp] as NodeJS.EventEmitter[]) {
      source.prependListener("error", (error: Error) => this.close(error.message));
      for (const event of ["end", "close"]) source.prependListener(event, () => this.close());
    }
  }

  /** Resolves to undefined if the server answers with the status `expected`. */
  request<T = void>(send: Send<T>): Promise<T>;
  request<T>(send: Send<T>, expected: number): Promise<T | undefined>;
  request<T>(send: Send<T>, expected?: number): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      if (this.isBroken) throw new Error("the connection was closed");
      send(this.sftp, (error, result) => {
        this.silentMs = 0;
        this.pending.delete(reject);
        if (!error || (expected && statusOf(error) === expected)) resolve(result);
        else reject(error);
      });
      this.pending.add(reject);
    });
  }

  /** Servers cap open handles and say only "failure", so a refusal stands only once we hold no other. */
  async open(send: Send<Buffer>): Promise<Buffer> {
    while (true) {
      const release = this.nextRelease;
      try {
        const handle = await this.request(send);
        this.openHandles++;
        return handle;
      } catch (error) {
        const mayBeCap = (statusOf(error) ?? 0) > PERMISSION_DENIED;
        if (!mayBeCap || (this.openHandles === 0 && release === this.nextRelease)) throw error;
        await release.promise;
      }
    }
  }

  /** Nothing depends on the answer to closing what was only read, so no one waits for it. */
  async reading(open: Send<Buffer>, read: (handle: Buffer) => Promise<void>): Promise<void> {
    const handle = await this.open(open);
    await read(handle).finally(() => void awaitedLater(this.release(handle)));
  }

  release(handle: Buffer): Promise<void> {
    return this.request((sftp, done) => sftp.close(handle, done)).finally(() => {
      this.openHandles--;
      this.nextRelease.resolve();
      this.nextRelease = Promise.withResolvers();
    });
  }

  close(reason = "the connection was closed"): void {
    if (this.isBroken) return;
    this.isBroken = true;
    clearInterval(this.watchdog);
    for (const fail of this.pending) fail(new Error(reason));
    this.ssh.end().destroy();
  }

  /** On a slow link, one answer can take longer than the limit, so the bytes on the socket count too. */
  private watch(): void {
    if (this.silentMs === 0) this.bytesHeard = this.socket.bytesRead;
    const isWaiting = this.pending.size > 0 && this.socket.bytesRead - this.bytesHeard < MIN_PROGRESS_BYTES;
    this.silentMs = isWaiting ? this.silentMs + WATCH_MS : 0;
    if (this.silentMs > SILENCE_MS) this.close(`the server was silent for ${SILENCE_MS / 1000} s`);
  }
}
