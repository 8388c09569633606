// Plain JavaScript, because the launcher that an installed package starts with runs on Node.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const CONFIG = new URL("../deno.json", import.meta.url);

/**
 * The arguments that make Deno run one of filehub's commands from any folder, with the permissions of its task.
 * @param {string} name
 * @returns {string[]}
 */
export function denoArguments(name) {
  const [, run, ...flags] = JSON.parse(readFileSync(CONFIG, "utf8")).tasks[name].split(" ");
  const script = new URL(flags.pop(), CONFIG);
  return [run, "--config", fileURLToPath(CONFIG), ...flags, fileURLToPath(script)];
}
