/** Where a collection goes on: in a Link header, or at the feed's `next_page`. */
import type { Content } from "../../formats/content.ts";
import type { Answer } from "../../http/answer.ts";

const LINK = /<([^<>]*)>((?:[^",<]|"[^"]*")*)/g;
const RELATIONS = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))/i;

export function nextInHeader({ headers, request }: Answer): URL | undefined {
  for (const [, target, parameters] of String(headers.link ?? "").matchAll(LINK)) {
    const [, quoted, bare = ""] = parameters.match(RELATIONS) ?? [];
    if ((quoted ?? bare).toLowerCase().split(/\s+/).includes("next")) return resolved(target, request.url);
  }
}

export async function nextInContent(
  content: Content,
  { next_page, encoding }: { next_page: string; encoding?: string },
  base: URL,
): Promise<URL | undefined> {
  const [{ readXml }, { select }] = await Promise.all([
    import("../../formats/xml/xml.ts"),
    import("../../formats/tree/path.ts"),
  ]);
  using tree = await readXml(content, { encoding });
  const [root] = tree.roots();
  const target = select(root, next_page).find(({ text }) => text)?.text;
  return target ? resolved(target, base) : undefined;
}

/** Credentials are added to each request by the client, so none are kept here. */
function resolved(target: string, base: URL): URL {
  const url = URL.parse(target, base);
  if (!url) throw new Error("the link to the next page is not a URL");
  return Object.assign(url, { hash: "", username: "", password: "" });
}
