/** One quick pass over the input, ahead of the batches. */

import { chunksOf, type Content } from "../../../formats/content.ts";
import { type Outline, Surveyor } from "./surveyor.ts";

const CHUNK_BYTES = 256 * 1024;
/** A shorter file is not worth starting on before its end is known. */
const EARLY_BYTES = 2_000_000;

/** It runs by itself, as fast as the content arrives. */
export class Survey {
  readonly whole: Promise<Outline>;
  hasEnded = false;
  position = 0;
  #surveyor!: Surveyor;
  #progress = Promise.withResolvers<void>();

  constructor(content: Content, records: string[], signal: AbortSignal) {
    this.whole = this.#run(content, records, signal);
    this.whole.catch(() => {}).then(() => {
      this.hasEnded = true;
      this.#progress.resolve();
    });
  }

  /** The outline of the start of a long file, as if it ended there. */
  async early(): Promise<Outline | undefined> {
    const hasEnough = () => this.position > EARLY_BYTES && this.#surveyor.cuts.length > 1;
    while (!this.hasEnded && !hasEnough()) await this.progress();
    return this.hasEnded ? undefined : this.#surveyor.soFar();
  }

  progress(): Promise<void> {
    return this.#progress.promise;
  }

  /** When the records have several parents, the element that repeats is taken as the record. */
  async #run(content: Content, records: string[], signal: AbortSignal): Promise<Outline> {
    const surveyor = this.#surveyor = new Surveyor(records);
    for await (const chunk of chunksOf(content, CHUNK_BYTES)) {
      signal.throwIfAborted();
      surveyor.scanner.push(chunk);
      // Frees it now, where the garbage collector would let many gather.
      if ("path" in content) (chunk.buffer as ArrayBuffer).transfer(0);
      if (surveyor.repeatsAt) return this.#run(content, records.slice(0, surveyor.repeatsAt + 1), signal);
      this.position = surveyor.scanner.position;
      this.#progress.resolve();
      this.#progress = Promise.withResolvers();
    }
    return surveyor.finish();
  }
}
