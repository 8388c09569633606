import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

const PROJECT = new URL("../../", import.meta.url);
const INCOMING_FOLDERS = ["greenfield", "harbor", "crm", "timesheets"];

export function projectFile(path: string): Promise<string> {
  return Deno.readTextFile(new URL(path, PROJECT));
}

/** Writes the starter settings, mappers and folders, and returns the files that it wrote. It overwrites nothing. */
export async function writeStarter(folder: string): Promise<string[]> {
  const mappers = Array.from(Deno.readDirSync(new URL("mappers", PROJECT)), ({ name }) => `mappers/${name}`).sort();
  const missing = ["filehub.toml", ...mappers].filter((path) => !existsSync(join(folder, path)));
  for (const path of missing) {
    await Deno.mkdir(dirname(join(folder, path)), { recursive: true });
    await Deno.writeTextFile(join(folder, path), withoutTypes(await projectFile(path)), { createNew: true });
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
