/**
 * A batch is one .jsonl file, written in the sender's own hidden folder and then moved out. The reader may take it away
 * at once, so its receipt stays behind: a receipt with no rows beside it means that they were moved.
 */
import { existsSync } from "node:fs";
import { readdir, rm, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { checkWritable, syncToDisk } from "../durable.ts";
import type { Batch, Fate, Outlet, Sender } from "./outlet.ts";
import { rowJson } from "./row.ts";

const SENDER_FOLDER = /^\.(filehub-[\da-f-]{36})(?:\.fenced)?$/;
const MAX_STEM_LENGTH = 50;

export class FolderOutlet implements Outlet {
  readonly destination: string;

  constructor(private readonly folder: string) {
    this.destination = `folder ${folder}`;
  }

  check(): Promise<string> {
    return checkWritable(this.folder);
  }

  async open(senderId: string): Promise<Sender> {
    await Deno.mkdir(this.ownFolder(senderId), { recursive: true });
    await syncToDisk(this.folder);
    return { spent: false, send: (batch) => this.send(senderId, batch), async [Symbol.asyncDispose]() {} };
  }

  async fateOf(senderId: string, batchId: number): Promise<Fate | undefined> {
    const fenced = await this.fence(senderId);
    const names = await readdir(fenced).catch(ifMissing(undefined));
    if (!names) return undefined;
    return names.includes(`${batchId}.receipt`) && !names.includes(`${batchId}.rows`) ? "published" : "dropped";
  }

  async leftovers(): Promise<string[]> {
    const names = await readdir(this.folder).catch(ifMissing([]));
    return names.flatMap((name) => name.match(SENDER_FOLDER)?.[1] ?? []);
  }

  async forget(senderId: string): Promise<void> {
    await rm(await this.fence(senderId), { recursive: true, force: true });
  }

  private async send(senderId: string, { id, fileName, rows }: Batch): Promise<void> {
    const own = this.ownFolder(senderId);
    await writeFile(join(own, `${id}.rows`), rows.map((row) => `${rowJson(row)}\n`).join(""));
    await syncToDisk(join(own, `${id}.rows`));
    await writeFile(join(own, `${id}.receipt`), "");
    await syncToDisk(own);
    await Deno.rename(join(own, `${id}.rows`), this.freePath(fileName, id));
    await syncToDisk(this.folder);
  }

  /** The batch's id sets it apart from the rest of this ledger. A clash means that the folder outlived a ledger. */
  private freePath(fileName: string, batchId: number): string {
    const stem = `${parse(fileName).name.replace(/^\./, "_").slice(0, MAX_STEM_LENGTH).toWellFormed()}.${batchId}`;
    const path = join(this.folder, `${stem}.jsonl`);
    return existsSync(path) ? join(this.folder, `${stem}.${crypto.randomUUID()}.jsonl`) : path;
  }

  /** Once its folder has another name, whatever the sender tries next fails. */
  private async fence(senderId: string): Promise<string> {
    const fenced = `${this.ownFolder(senderId)}.fenced`;
    await Deno.rename(this.ownFolder(senderId), fenced).catch(ifMissing(undefined));
    return fenced;
  }

  private ownFolder(senderId: string): string {
    return join(this.folder, `.${senderId}`);
  }
}

function ifMissing<Value>(value: Value): (error: NodeJS.ErrnoException) => Value {
  return (error) => {
    if (error.code === "ENOENT") return value;
    throw error;
  };
}
