/** An outside command in place of our engines, for a stylesheet that needs the whole of a very large document. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import type { Settings } from "../../settings/settings.ts";
import type { Method, Parts } from "../parts.ts";
import { check, splitUncheckedResult, type Task } from "../task.ts";

const QUOTED_LENGTH = 1000;
/**
 * Runs the command beside a watcher. That waits for our end of the standard input to close, which it does however
 * this process ends, and then kills the command with all that it has started.
 */
const WATCHED = 'exec 3<&0; (read _ <&3; kill -KILL -$$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export async function transformOutside(task: Task, settings: Settings): Promise<Parts> {
  const { feed: { processor, stylesheet = "", params }, input, signal } = task;
  const method: Method = { engine: "processor", mode: "whole" };
  task.observer.begin(method);
  await check(task, input);
  const files = {
    in: "path" in input ? input.path : await task.newPath(),
    xsl: settings.resolve(stylesheet),
    out: await task.newPath(),
  };
  if ("bytes" in input) await Deno.writeFile(files.in, input.bytes);
  const command = processor!.flatMap((argument) =>
    argument === "{params}"
      ? Object.entries(params).map((pair) => pair.join("="))
      : argument.replace(/\{(in|xsl|out)\}/g, (_, name: keyof typeof files) => files[name])
  );
  const namesOutput = processor!.some((argument) => argument.includes("{out}"));
  await run(command, settings.resolve("."), namesOutput ? undefined : files.out, signal);
  return splitUncheckedResult(task, method, { path: files.out });
}

async function run(command: string[], cwd: string, output: string | undefined, signal: AbortSignal): Promise<void> {
  const child = spawn("sh", ["-c", WATCHED, "sh", ...command], { cwd, signal, killSignal: "SIGKILL", detached: true });
  let complaints = "";
  child.stderr.on("data", (text) => complaints = (complaints + text).slice(-QUOTED_LENGTH));
  if (!output) child.stdout.resume();
  try {
    const [[code, killer]] = await Promise.all([once(child, "close"), output && writeFile(output, child.stdout)]);
    if (code !== 0) throw new Error(`The processor ended with ${killer ?? `status ${code}`}: ${complaints.trim()}`);
  } finally {
    child.stdin.destroy();
  }
}
