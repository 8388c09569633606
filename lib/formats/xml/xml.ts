/** XML as a tree. The whole file is checked first, and is then parsed a few orders or lines at a time. */
import { Rejection } from "../../errors.ts";
import { type ReadTree, treeFormat } from "../tree/format.ts";
import { Outline } from "../tree/outline.ts";
import { XmlCheck } from "./check.ts";
import { parseElements } from "./elements.ts";
import { xmlText } from "./text.ts";

const MAX_TEXT_LENGTH = 50_000_000;

export const readXml: ReadTree = async (content, { encoding }) => {
  using untilRead = new DisposableStack();
  const outline = untilRead.use(new Outline(parseElements));
  const check = new XmlCheck(outline);
  for await (const text of xmlText(content, encoding)) {
    outline.spool.append(text);
    check.write(text);
    if (outline.spool.length - outline.position > MAX_TEXT_LENGTH) {
      throw new Rejection(`A text or a tag is longer than the limit of ${MAX_TEXT_LENGTH} characters`);
    }
  }
  check.end();
  untilRead.move();
  return {
    roots: () => [outline.document()],
    get holds() {
      return `its root element is <${outline.document().named("*")[0].name}>`;
    },
    [Symbol.dispose]: () => outline[Symbol.dispose](),
  };
};

export default treeFormat(readXml);
