import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { workFolder } from "../../work-folder.ts";
import { countLineEnds } from "../text.ts";

const PIECE_LENGTH = 32_000;
const MAX_IN_MEMORY = 2_000_000;

interface Piece {
  start: number;
  line: number;
  /** The text itself, or where the file has it. */
  content: string | { position: number; bytes: number };
}

/** Text that is written once and then read by ranges. Past a size, it goes to a file that has no name. */
export class Spool implements Disposable {
  length = 0;
  private pieces: Piece[] = [];
  private pending = "";
  private line = 1;
  private file?: number;
  private fileSize = 0;
  private lastRead?: [Piece, string];

  append(text: string): void {
    this.pending += text;
    this.length += text.length;
    if (this.pending.length >= PIECE_LENGTH) this.flush();
  }

  /** The text in a range of characters, and the line on which it begins. */
  slice(start: number, end: number): { text: string; line: number } {
    if (this.pending) this.flush();
    let index = this.indexOf(start);
    const first = this.pieces[index];
    let text = this.textOf(first);
    while (first.start + text.length < end) text += this.textOf(this.pieces[++index]);
    const line = first.line + countLineEnds(text.slice(0, start - first.start));
    return { text: text.slice(start - first.start, end - first.start), line };
  }

  [Symbol.dispose](): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private flush(): void {
    const { pending, length, line } = this;
    this.pieces.push({
      start: length - pending.length,
      line,
      content: length <= MAX_IN_MEMORY ? pending : this.store(pending),
    });
    this.line += countLineEnds(pending);
    this.pending = "";
  }

  private store(text: string): Piece["content"] {
    if (this.file === undefined) {
      const path = join(workFolder(), crypto.randomUUID());
      this.file = openSync(path, "w+", 0o600);
      unlinkSync(path);
    }
    const bytes = Buffer.from(text);
    writeFileSync(this.file, bytes);
    this.fileSize += bytes.length;
    return { position: this.fileSize - bytes.length, bytes: bytes.length };
  }

  private textOf(piece: Piece): string {
    const { content } = piece;
    if (typeof content === "string") return content;
    if (this.lastRead?.[0] !== piece) {
      const buffer = Buffer.allocUnsafe(content.bytes);
      if (readSync(this.file!, buffer, 0, content.bytes, content.position) < content.bytes) {
        throw new Error("A work file has become shorter while in use");
      }
      this.lastRead = [piece, buffer.toString()];
    }
    return this.lastRead[1];
  }

  /** The last piece that starts at or before the position. */
  private indexOf(position: number): number {
    let [low, high] = [0, this.pieces.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.pieces[middle].start <= position) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
