import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

const PROJECT = new URL("../", import.meta.url);
/** Not the checkout's own filehub.toml, which may by now name the user's real database and partners. */
const SETTINGS = "commands/starter.toml";
const MAPPERS = ["crm-leads.xsl", "cxml.ts", "greenfield.ts", "harbor.ts", "ubl.ts"].map((name) => `mappers/${name}`);
const INCOMING_FOLDERS = ["greenfield", "harbor", "crm", "timesheets"];

export function projectFile(path: string): Promise<string> {
  return Deno.readTextFile(new URL(path, PROJECT));
}

/** Writes the starter settings, mappers and folders, and returns the files that it wrote. It overwrites nothing. */
export async function writeStarter(folder: string): Promise<string[]> {
  const missing = ["filehub.toml", ...MAPPERS].filter((path) => !existsSync(join(folder, path)));
  for (const path of missing) {
    await Deno.mkdir(dirname(join(folder, path)), { recursive: true });
    const text = await projectFile(path === "filehub.toml" ? SETTINGS : path);
    await Deno.writeTextFile(join(folder, path), withoutTypes(text), { createNew: true });
  }
  for (const name of INCOMING_FOLDERS) await Deno.mkdir(join(folder, "data/drop", name), { recursive: true });
  return missing;
}

/** Outside the project, a mapper's import of its type would lead nowhere. */
function withoutTypes(text: string): string {
  return text.replace(/^import type .*\n\n?/m, "").replace(" satisfies Mapper;", ";");
}

/** How the user runs a command: from a checkout, or installed. */
export function commandLine(command: string): string {
  return `${Deno.env.has("FILEHUB_INSTALLED") ? "filehub" : "deno task"} ${command}`;
}
