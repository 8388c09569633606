import { hash } from "node:crypto";
import { join } from "node:path";
import type { Upload } from "../pipeline/job.ts";
import type { PartMaker } from "./part-maker.ts";
import type { Observer, Parts } from "./parts.ts";
import { RangeReader } from "./ranges.ts";
import { WorkFile } from "./work-file.ts";

const MAX_BYTES_IN_MEMORY = 10_000_000;

/** The parts of all the documents in one file, numbered through from 1. */
export class FileParts {
  records = 0;
  readonly documents: Parts[] = [];
  readonly #places: [document: Parts, number: number][] = [];
  readonly #hashes: string[] = [];
  readonly #reader = new RangeReader();

  /** Returns once every document has passed its checks, so a fault in the file's last byte delivers nothing. */
  static async of(upload: Upload, maker: PartMaker, observer: Observer): Promise<FileParts> {
    const parts = new FileParts();
    let inMemory = 0;
    const workFolder = () => upload.workFolder();
    await upload.eachDocument(async ({ content }) => {
      // A small document's parts stay in memory, but a file may hold thousands of documents.
      if ("bytes" in content && (inMemory += content.bytes.length) > MAX_BYTES_IN_MEMORY) {
        content = await WorkFile.of([content.bytes], join(await workFolder(), crypto.randomUUID()));
      }
      const document = await maker.make(content, workFolder, observer);
      parts.documents.push(document);
      parts.records += document.records;
      for (let number = 1; number <= document.count; number++) parts.#places.push([document, number]);
    });
    return parts;
  }

  get count(): number {
    return this.#places.length;
  }

  get numbers(): number[] {
    return this.#places.map((_, index) => index + 1);
  }

  get reports(): string[] {
    return [...new Set(this.documents.flatMap(({ report }) => report ?? []))];
  }

  /** The bytes hold until the reader is used again. */
  read(number: number, reader: RangeReader = this.#reader): Uint8Array<ArrayBuffer> {
    const [document, numberInDocument] = this.#places[number - 1];
    return document.read(numberInDocument, reader);
  }

  /** A part is hashed only once. Pass its bytes if they are at hand. */
  sha256(number: number, bytes?: Uint8Array): string {
    return this.#hashes[number - 1] ??= hash("sha256", bytes ?? this.read(number));
  }

  /** A hash of all the parts. */
  get digest(): string {
    return hash("sha256", this.numbers.map((number) => this.sha256(number)).join());
  }
}
