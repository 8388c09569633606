import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Chunks, RangeReader } from "./files.ts";
import { type SplitRules, Splitter } from "./split/splitter.ts";

/** Every part of one document, end to end in one work file. */
export class Spool {
  records = 0;
  #ends = [0];

  private constructor(private readonly path: string) {}

  static async fill(path: string, document: Chunks, rules: SplitRules): Promise<Spool> {
    const spool = new Spool(path);
    const file = openSync(path, "w");
    try {
      let size = 0;
      const splitter = new Splitter(rules, (pieces) => {
        for (const piece of pieces) {
          writeFileSync(file, piece);
          size += piece.length;
        }
        spool.#ends.push(size);
      });
      for await (const chunk of document) splitter.push(chunk);
      splitter.end();
      spool.records = splitter.records;
      return spool;
    } finally {
      closeSync(file);
    }
  }

  get parts(): number {
    return this.#ends.length - 1;
  }

  /** Parts are numbered from 1. */
  read(part: number, reader: RangeReader): Uint8Array<ArrayBuffer> {
    return reader.read(this.path, [[this.#ends[part - 1], this.#ends[part]]]);
  }
}
