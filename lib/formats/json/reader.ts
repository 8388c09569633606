/** Turns JSON's tokens into a tree. The library's own parser would build each value only to drop it. */
import { Tokenizer, TokenizerError, TokenType } from "@streamparser/json";
import { CutShort, describeProblem, Rejection } from "../../errors.ts";
import { quote } from "../../text.ts";
import type { DecimalMark } from "../numbers.ts";
import { TreeWriter } from "../tree/writer.ts";

const MAX_DEPTH = 256;
const MAX_TEXT_LENGTH = 10_000_000;
const MAX_NOTED_KEYS = 10;

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string): number {
    return digits as unknown as number;
  }
}

type Role = "start" | "key" | "colon" | "value" | "comma";

interface Container {
  /** In an object, the key last read. In an array, the array's own key. */
  key?: string;
  isArray: boolean;
  /** An array within an array is an element too, and its items are named by their positions. */
  isElement: boolean;
  items: number;
}

export class JsonReader {
  readonly writer = new TreeWriter();
  readonly topKeys = new Set<string>();
  readonly emptyLists = new Set<string>();
  private tokenizer = new ExactTokenizer({ separator: "" });
  private stack: Container[] = [];
  private line = 1;
  private sinceToken = 0;
  private last?: Role;
  /** The last key or value, by which a fault can be found in a long line. */
  private lastText = "";

  constructor(private decimalMark: DecimalMark = ".") {
    this.tokenizer.onToken = ({ token, value }) => this.add(token, value);
  }

  write(text: string): void {
    this.sinceToken += text.length;
    if (this.sinceToken > MAX_TEXT_LENGTH) {
      this.refuse(`a text is longer than the limit of ${MAX_TEXT_LENGTH} characters`);
    }
    // The library counts no lines, so it gets one at a time.
    for (let start = 0, end; start < text.length; start = end) {
      end = text.indexOf("\n", start) + 1 || text.length;
      try {
        this.tokenizer.write(text.slice(start, end));
      } catch (error) {
        if (error instanceof TokenizerError) this.invalid();
        throw error;
      }
      if (text[end - 1] === "\n") this.line++;
    }
  }

  end(): void {
    if (!this.last) throw new CutShort("The file is empty");
    if (this.stack.length === 0) return this.write("\n");
    const message = "the JSON ends before its brackets are closed; the file may be truncated";
    throw new CutShort(describeProblem({ line: this.line, message }));
  }

  private add(type: TokenType, value: unknown): void {
    this.sinceToken = 0;
    const parent = this.stack.at(-1);
    this.last = roleOf(type, this.last, parent) ?? this.invalid();
    if (this.last === "colon" || this.last === "comma") return;
    if (type === TokenType.RIGHT_BRACE || type === TokenType.RIGHT_BRACKET) return this.close();
    if (typeof value === "string") this.lastText = value;
    if (this.last === "key") return this.setKey(parent!, value as string);
    const isArray = type === TokenType.LEFT_BRACKET;
    const isContainer = isArray || type === TokenType.LEFT_BRACE;
    if (!parent && !isContainer) this.refuse("the file is not JSON: an object or an array should begin here");
    const name = parent ? parent.key ?? String(parent.items + 1) : "";
    if (parent) parent.items++;
    if (isContainer) {
      const isElement = !isArray || parent?.isArray === true;
      if (isElement) this.writer.open(name, this.line);
      const depth = this.stack.push({ key: isElement ? undefined : name, isArray, isElement, items: 0 });
      if (depth > MAX_DEPTH) this.refuse(`the JSON is nested more than ${MAX_DEPTH} deep`);
    } else if (type !== TokenType.NULL) {
      const text = String(value);
      this.writer.leaf(name, this.line, type === TokenType.NUMBER ? text.replace(".", this.decimalMark) : text.trim());
    }
  }

  private setKey(object: Container, key: string): void {
    // Only a top-level object has no name.
    object.key = key || " ";
    if (this.topKeys.size < MAX_NOTED_KEYS && this.stack.length <= (this.stack[0].isArray ? 2 : 1)) {
      this.topKeys.add(key);
    }
  }

  private close(): void {
    const { key, isElement, items } = this.stack.pop()!;
    if (isElement) this.writer.close();
    else if (items === 0 && this.stack.length <= 1) this.emptyLists.add(`/${key}`);
  }

  private invalid(): never {
    const place = this.lastText ? `after ${quote(this.lastText.slice(-40))}` : "at its start";
    this.refuse(`the JSON is not valid ${place}; look there for a missing or extra comma, quote or bracket`);
  }

  private refuse(message: string): never {
    throw Rejection.of({ line: this.line, message });
  }
}

/** What a token is after the last one, or undefined if it cannot stand there. */
function roleOf(type: TokenType, last: Role | undefined, inside?: Container): Role | undefined {
  if (type === TokenType.COLON) return last === "key" ? "colon" : undefined;
  if (type === TokenType.COMMA) return inside && last === "value" ? "comma" : undefined;
  if (type === TokenType.RIGHT_BRACE || type === TokenType.RIGHT_BRACKET) {
    const isOwn = inside?.isArray === (type === TokenType.RIGHT_BRACKET);
    return isOwn && (last === "start" || last === "value") ? "value" : undefined;
  }
  if (inside && (last === "key" || last === "value")) return undefined;
  if (inside && !inside.isArray && last !== "colon") return type === TokenType.STRING ? "key" : undefined;
  return type === TokenType.LEFT_BRACE || type === TokenType.LEFT_BRACKET ? "start" : "value";
}
