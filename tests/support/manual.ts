/** The code blocks of one language on a page of the manual. */
export function blocksOf(page, language) {
  const fenced = new RegExp(`^ *\`\`\`${language}\n([^]*?)^ *\`\`\``, "gm");
  return Array.from(Deno.readTextFileSync(page).matchAll(fenced), ([, text]) => text);
}
