/**
 * Writes two stylesheets for a feed's own that uses totals over the records. One finds what each batch adds to the
 * totals. The other is a copy that takes them as parameters, with every line in its place.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { workFolder } from "../../work-folder.ts";
import type { Analysis, Total } from "./analysis/analyse.ts";
import { attributesOf, editedModule, escaped, paramName, TOTAL_PARAMS } from "./edits.ts";
import type { Program } from "./engine.ts";
import { type Stylesheet, XSLT, type XsltElement } from "./stylesheet.ts";

export function rewrite(program: Program, stylesheet: Stylesheet, analysis: Analysis): [tally: Program, copy: Program] {
  const { totals, edits } = analysis;
  const isSaxon = program.engine !== "libxslt";
  const files = [...stylesheet.texts.keys()];
  const tally = importing(stylesheet, stylesheet.path, [
    '<template match="/"><element name="totals" namespace="urn:filehub">',
    ...totals.map((total) => tallyOf(total, isSaxon)),
    "</element></template>",
  ]);
  // The folder is named by what decides its content, so that a feed's next file finds the stylesheets compiled.
  const key = [tally, [...stylesheet.texts], edits.map((edit) => ({ ...edit, element: edit.element.line }))];
  const folder = join(workFolder(), createHash("sha256").update(JSON.stringify(key)).digest("hex"));
  const copyOf = (file: string) => join(folder, `${files.indexOf(file)}-${basename(file)}`);
  const at = (name: string): Program => ({
    ...program,
    path: join(folder, name),
    folders: [...program.folders, folder],
  });
  const [tallying, copy] = [at("tally.xsl"), at("copy.xsl")];
  if (!existsSync(copy.path)) {
    const params = totals.flatMap((_, total) =>
      TOTAL_PARAMS.map((role) => `<param name="${paramName(role, total)}"/>`)
    );
    Deno.mkdirSync(folder, { recursive: true });
    for (const file of files) {
      Deno.writeTextFileSync(copyOf(file), editedModule(stylesheet, file, { edits, isSaxon, copyOf }));
    }
    Deno.writeTextFileSync(tallying.path, tally);
    Deno.writeTextFileSync(copy.path, importing(stylesheet, copyOf(stylesheet.path), params));
  }
  return [tallying, copy];
}

function importing({ elements: [{ version }] }: Stylesheet, path: string, declarations: string[]): string {
  const body = `<import href="${escaped(pathToFileURL(path).href)}"/>${declarations.join("")}`;
  return `<stylesheet version="${version}" xmlns="${XSLT}">${body}</stylesheet>`;
}

/** Writes one line: a count, or the values to be summed, each followed by a space. */
function tallyOf({ kind, variables, nodes }: Total, isSaxon: boolean): string {
  const inContext = ({ context }: Total["nodes"], body: string) =>
    `<for-each select="/${context.map((name) => `*[local-name() = '${name}']`).join("/")}">${body}</for-each>`;
  const settingOf = ({ namespaces, xpathNamespace, version, file }: XsltElement) =>
    attributesOf({
      ...Object.fromEntries(Object.entries(namespaces).flatMap(([key, uri]) => key ? [[`xmlns:${key}`, uri]] : [])),
      ...isSaxon && { "xpath-default-namespace": xpathNamespace, version },
      "xml:base": pathToFileURL(file).href,
    });
  const xpath = escaped(nodes.xpath);
  const line = kind === "count"
    ? `<value-of select="count(${xpath})"${settingOf(nodes.element)}/>`
    : `<for-each select="${xpath}"${settingOf(nodes.element)}>` +
      `<value-of select="concat(translate(normalize-space(), ' ', '_'), ' ')"/></for-each>`;
  const declared = variables.reduceRight((body, variable) => {
    const { element, xpath } = variable;
    const declaration = `<variable${attributesOf({ name: element.attributes.name, select: xpath })}`;
    return inContext(variable, `${declaration}${settingOf(element)}/>${body}`);
  }, inContext(nodes, line));
  return `${declared}<text>&#10;</text>`;
}
