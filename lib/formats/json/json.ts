/** JSON and JSON Lines as a tree: a key is an element, an array repeats its key, and a number keeps its digits. */
import { quote } from "../../text.ts";
import { JsonReader } from "./reader.ts";
import { textOf } from "../text.ts";
import { type ReadTree, treeFormat } from "../tree/format.ts";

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
