import { SaxesParser } from "saxes";
import { writeCrmExport } from "../../bench/crm-export.ts";
import { jobOfFeed, loadSettings } from "../../jobs/all.ts";
import { RangeReader } from "../../lib/transform/ranges.ts";
import { openPartMaker } from "../../lib/transform/part-maker.ts";
import { Hub, projectPath } from "../support/hub.ts";

export const CONTACTS = "/export/contacts/contact";
export const folders = {
  server: "partners",
  path: "/in",
  pattern: ".*",
  min_age: 0,
  processed: "/processed",
  errors: "/errors",
};
export const crm = { stylesheet: projectPath("mappers/crm-leads.xsl"), records: CONTACTS, split: "/leads/lead" };

export const xsl = (body, version = "1.0", attributes = "") =>
  `<xsl:stylesheet version="${version}" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" ${attributes}>\n${body}\n</xsl:stylesheet>`;

export async function crmExport(bytes) {
  const path = Deno.makeTempFileSync();
  try {
    await writeCrmExport(path, bytes);
    return Deno.readTextFileSync(path);
  } finally {
    Deno.removeSync(path);
  }
}

/** A feed that makes parts in this process. `files` are put beside the settings; "main.xsl" is the stylesheet. */
export async function openFeed(keys, files = {}) {
  using stack = new DisposableStack();
  const stylesheet = files["main.xsl"] ? { stylesheet: "main.xsl" } : {};
  const hub = stack.use(
    new Hub({ transform: { feed: { ...folders, ...stylesheet, deliver: { folder: "out" }, ...keys } } }),
  );
  for (const [path, content] of Object.entries(files)) hub.write(path, content);
  const settings = await loadSettings(`${hub.folder}/filehub.toml`);
  const feed = settings.feed("feed", jobOfFeed(settings, "feed").keys);
  const maker = stack.use(await openPartMaker(settings, feed, new AbortController().signal));
  const open = stack.move();
  return {
    hub,
    /** Takes a file's text or bytes, or a `Content`. */
    async parts(input, watcher = {}) {
      const messages = [];
      const observer = { begin() {}, advance() {}, message: (text) => messages.push(text), ...watcher };
      const content = input.path || input.bytes ? input : { path: hub.write("tmp/received", input) };
      const { count, read, method, ...others } = await maker.make(content, () => Promise.resolve(hub.work), observer);
      const decoder = new TextDecoder("utf-8", { fatal: true });
      const parts = Array.from({ length: count }, (_, index) => decoder.decode(read(index + 1, new RangeReader())));
      return { ...method, ...others, parts, messages };
    },
    [Symbol.dispose]: () => open.dispose(),
  };
}

export async function partsOf(input, keys, files) {
  using feed = await openFeed(keys, files);
  return await feed.parts(input);
}

/** The elements at some paths, as a parser that shares nothing with the splitter sees them. Throws on malformed XML. */
export function elementsAt(xml, ...paths) {
  const parser = new SaxesParser({ xmlns: true });
  const found = [];
  const open = [];
  const addText = (text) => {
    const children = open.at(-1)?.children ?? [];
    children.push(typeof children.at(-1) === "string" ? children.pop() + text : text);
  };
  parser.on("opentag", ({ uri, local, attributes }) => {
    const own = Object.values(attributes).filter(({ name, prefix }) => name !== "xmlns" && prefix !== "xmlns");
    const element = {
      uri,
      local,
      attributes: Object.fromEntries(own.map(({ name, value }) => [name, value])),
      children: [],
    };
    open.at(-1)?.children.push(element);
    open.push(element);
    if (paths.includes(open.map(({ local }) => `/${local}`).join(""))) found.push(element);
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.write(xml).close();
  return found;
}

export const elementsIn = (parts, ...paths) => parts.flatMap((part) => elementsAt(part, ...paths));
