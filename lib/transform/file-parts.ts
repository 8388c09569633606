import { hash } from "node:crypto";
import type { Upload } from "../pipeline/job.ts";
import { makeParts, type PartMaker } from "./part-maker.ts";
import type { Observer, Parts } from "./parts.ts";
import { RangeReader } from "./ranges.ts";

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
    await upload.eachDocument(async ({ content }) => {
      const document = await makeParts(maker, content, () => upload.workFolder(), observer);
      if (document.method.mode === "batches" && document.records === 0) {
        document.report ??= "The file has records, but the stylesheet made none of them. Has their namespace changed?";
      }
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
