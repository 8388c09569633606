import { join } from "node:path/posix";
import type { DeleteObjectOutput, HeadObjectOutput } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import type { Content } from "../formats/content.ts";
import { log } from "../log.ts";
import type { ServerSettings } from "../settings/server.ts";
import { allow, Bucket } from "./s3-bucket.ts";
import { copy, upload } from "./s3-transfers.ts";
import { type Connection, type Entry, type Stamp, TEMPORARY_PREFIX } from "./server.ts";

const NOT_FOUND = 404;
const CHANGED = 412;
const NOT_IMPLEMENTED = 501;
/** The version id that a bucket gives while it has stopped keeping versions. */
const UNVERSIONED = "null";
/** Has the form of an ETag, and belongs to no object. */
const OTHER_TAG = `"${"0".repeat(32)}"`;

/** Each holds up to one part in memory. */
const UPLOADS_IN_FLIGHT = 8;

/** A bucket as a server. A path is a key, and a folder is a prefix that some key has. */
export class S3Connection implements Connection {
  private uploads = pLimit(UPLOADS_IN_FLIGHT);
  private removalChecks = new Map<string, Promise<void>>();
  private bucket: Bucket;

  constructor(server: ServerSettings<"s3">) {
    this.bucket = new Bucket(server);
  }

  get isBroken(): boolean {
    return this.bucket.isBroken;
  }

  async list(folder: string): Promise<Entry[]> {
    const { Bucket, Key: Prefix } = this.bucket.at(folder.replace(/\/?$/, "/"));
    const entries: Entry[] = [];
    let ContinuationToken: string | undefined;
    do {
      // The answer is XML, which cannot carry every character of a key as it is.
      const request = { Bucket, Prefix, Delimiter: "/", EncodingType: "url", ContinuationToken } as const;
      const page = await this.bucket.send((s3) => s3.listObjectsV2(request));
      const nameOf = (key = ""): string =>
        (page.EncodingType ? decodeURIComponent(key.replaceAll("+", " ")) : key).slice(Prefix.length);
      for (const { Key, Size, ...object } of page.Contents ?? []) {
        entries.push({ name: nameOf(Key), kind: "file", ...stampOf({ ...object, ContentLength: Size }) });
      }
      for (const prefix of page.CommonPrefixes ?? []) {
        const name = nameOf(prefix.Prefix).slice(0, -1);
        if (/^\.{0,2}$/.test(name)) log.warn("Some keys cannot be read as paths", { prefix: `${Prefix}${name}/` });
        entries.push({ name, kind: "folder", size: 0, modifiedMs: 0 });
      }
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
    return entries;
  }

  stat(path: string): Promise<Stamp | undefined> {
    return this.bucket.send((s3) => s3.headObject(this.bucket.at(path))).then(stampOf, allow(NOT_FOUND));
  }

  async read(path: string, _size: number, take: (chunk: Uint8Array) => void): Promise<void> {
    const { Body } = await this.bucket.send((s3) => s3.getObject(this.bucket.at(path)));
    let isTaking = false;
    try {
      for await (const chunk of Body as ReadableStream<Uint8Array>) {
        isTaking = true;
        take(chunk);
        isTaking = false;
      }
    } catch (error) {
      this.bucket.isBroken ||= !isTaking;
      throw error;
    }
  }

  /** What S3 has acknowledged is durable. */
  write(path: string, content: Content): Promise<void> {
    return this.uploads(upload, this.bucket, path, content);
  }

  /** S3 has no rename. What was copied is removed, unless a new upload has replaced it meanwhile. */
  async rename(from: string, to: string): Promise<void> {
    const original = await this.stat(from);
    if (!original) throw new Error("there is no such object");
    await copy(this.bucket, from, to, original);
    await this.remove(from, original);
  }

  async remove(path: string, seen?: Stamp): Promise<void> {
    if (!seen) return void await this.delete(path);
    // Where a condition is not heeded, this look leaves the least to undo.
    if ((await this.stat(path))?.tag === seen.tag) await this.deleteUnlessReplaced(path, seen.tag);
  }

  async checkRemovals(folder: string): Promise<void> {
    if (!this.bucket.isAmazons) await this.removalChecks.getOrInsertComputed(folder, () => this.tryRemoval(folder));
  }

  /** Services differ in what they heed, and folders in whether they keep versions. So an empty object plays the upload. */
  private async tryRemoval(folder: string): Promise<void> {
    const probe = join(folder, `${TEMPORARY_PREFIX}probe-${crypto.randomUUID()}`);
    const request = { ...this.bucket.at(probe), Body: new Uint8Array() };
    const { VersionId } = await this.bucket.send((s3) => s3.putObject(request));
    await this.deleteUnlessReplaced(probe, OTHER_TAG);
    if (await this.stat(probe)) return void await this.delete(probe, { VersionId });
    throw new Error(
      "this service would also delete an upload that takes a file's name in that moment. " +
        `Turn on the bucket's versioning, or set after = "leave"`,
    );
  }

  private delete(path: string, options: { IfMatch?: string; VersionId?: string } = {}): Promise<DeleteObjectOutput> {
    return this.bucket.send((s3) => s3.deleteObject({ ...this.bucket.at(path), ...options }));
  }

  private async deleteUnlessReplaced(path: string, tag?: string): Promise<void> {
    const deletion = await this.delete(path, { IfMatch: tag })
      .catch((error) => error.status === NOT_IMPLEMENTED ? this.delete(path) : allow(CHANGED, NOT_FOUND)(error));
    if (deletion && !this.bucket.isAmazons) await this.undoIfReplaced(path, deletion, tag);
  }

  /** Where versions are kept, a deletion only adds a marker. One that hides a newer upload is taken away again. */
  private async undoIfReplaced(
    path: string,
    { DeleteMarker, VersionId }: DeleteObjectOutput,
    tag?: string,
  ): Promise<void> {
    if (!DeleteMarker || !VersionId || VersionId === UNVERSIONED) return;
    const { Bucket, Key } = this.bucket.at(path);
    const request = { Bucket, Prefix: Key, EncodingType: "url" } as const;
    const newest = (await this.bucket.send((s3) => s3.listObjectVersions(request))).Versions?.[0];
    if (newest && newest.ETag !== tag) await this.delete(path, { VersionId });
  }

  makeFolder(): Promise<void> {
    return Promise.resolve();
  }

  close(): void {
    this.bucket.close();
  }
}

/** To the second, since a listing may give fractions and a single answer never does. */
function stampOf({ ContentLength = 0, LastModified, ETag }: HeadObjectOutput): Stamp {
  return { size: ContentLength, modifiedMs: Math.floor((LastModified?.getTime() ?? 0) / 1000) * 1000, tag: ETag };
}
