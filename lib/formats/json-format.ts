/** JSON and JSON Lines as a tree: a key is an element, an array repeats its key, and a number keeps its digits. */
import { Tokenizer, TokenizerError, TokenParser, TokenParserError, TokenType } from "@streamparser/json";
import { CutShort, describeProblem, Rejection } from "../errors.ts";
import { quote } from "../text.ts";
import type { DecimalMark } from "./numbers.ts";
import { textOf } from "./text.ts";
import { type ReadTree, treeFormat } from "./tree/format.ts";
import { TreeWriter } from "./tree/writer.ts";

const MAX_DEPTH = 256;
const MAX_TEXT_LENGTH = 10_000_000;
const MAX_NOTED_KEYS = 10;

export const readJson: ReadTree = async (content, { encoding, decimalMark }) => {
  const reader = new JsonReader(decimalMark);
  const { outline } = reader.writer;
  using untilRead = new DisposableStack();
  untilRead.use(outline);
  for await (const text of textOf(content, encoding)) reader.write(text);
  reader.end();
  untilRead.move();
  const keys = [...reader.topKeys].map(quote).join(", ");
  return {
    roots: () => outline.document().lazy!.each(""),
    holds: keys ? `its top-level keys include ${keys}` : "it holds no object with a key",
    emptyLists: reader.emptyLists,
    [Symbol.dispose]: () => outline[Symbol.dispose](),
  };
};

export default treeFormat(readJson);

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string): number {
    return digits as unknown as number;
  }
}

interface Container {
  /** In an object, the key just read, until its value comes. In an array, the array's own key. */
  key?: string;
  isArray: boolean;
  /** An array within an array is an element too, and its items are named by their positions. */
  isElement: boolean;
  items: number;
}

class JsonReader {
  readonly writer = new TreeWriter();
  readonly topKeys = new Set<string>();
  readonly emptyLists = new Set<string>();
  private tokenizer = new ExactTokenizer({ separator: "" });
  /** It only checks the grammar, and keeps no value. */
  private grammar = new TokenParser({ paths: [], keepStack: false, separator: "" });
  private stack: Container[] = [];
  private line = 1;
  private sinceToken = 0;
  private isEmpty = true;
  /** The last key or value, by which a fault can be found in a long line. */
  private lastText = "";

  constructor(private decimalMark: DecimalMark = ".") {
    this.tokenizer.onToken = (token) => {
      this.grammar.write(token);
      this.add(token.token, token.value);
    };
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
        if (!(error instanceof TokenizerError || error instanceof TokenParserError)) throw error;
        const advice = "look there for a missing or extra comma, quote or bracket";
        this.refuse(`the JSON is not valid after ${quote(this.lastText.slice(-40))}; ${advice}`);
      }
      if (text[end - 1] === "\n") this.line++;
    }
  }

  end(): void {
    if (this.isEmpty) throw new CutShort("The file is empty");
    if (this.stack.length === 0) return this.write("\n");
    const message = "the JSON ends before its brackets are closed; the file may be truncated";
    throw new CutShort(describeProblem({ line: this.line, message }));
  }

  private add(type: TokenType, value: unknown): void {
    this.sinceToken = 0;
    if (type === TokenType.COLON || type === TokenType.COMMA || type === TokenType.SEPARATOR) return;
    if (type === TokenType.RIGHT_BRACE || type === TokenType.RIGHT_BRACKET) return this.close();
    if (typeof value === "string") this.lastText = value;
    const parent = this.stack.at(-1);
    if (parent && !parent.isArray && parent.key === undefined) return this.setKey(parent, value as string);
    const isArray = type === TokenType.LEFT_BRACKET;
    const isContainer = isArray || type === TokenType.LEFT_BRACE;
    if (!parent && !isContainer) this.refuse("the file is not JSON: an object or an array should begin here");
    const name = parent ? nextName(parent) : "";
    this.isEmpty = false;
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

  private refuse(message: string): never {
    throw Rejection.of({ line: this.line, message });
  }
}

function nextName(parent: Container): string {
  const name = parent.key ?? String(parent.items + 1);
  parent.items++;
  if (!parent.isArray) parent.key = undefined;
  return name;
}
