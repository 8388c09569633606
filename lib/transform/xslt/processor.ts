/** An outside command in place of our engines, for a stylesheet that needs the whole of a very large document. */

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
  signal.throwIfAborted();
  const streams = { stdin: "piped", stdout: output ? "piped" : "null", stderr: "piped" } as const;
  const child = new Deno.Command("sh", { args: ["-c", WATCHED, "sh", ...command], cwd, detached: true, ...streams })
    .spawn();
  const stop = () => child.stdin.close().catch(() => {});
  signal.addEventListener("abort", stop);
  try {
    const [complaints, , status] = await Promise.all([
      lastWordsOf(child.stderr),
      output && Deno.writeFile(output, child.stdout),
      child.status,
    ]);
    signal.throwIfAborted();
    if (!status.success) {
      throw new Error(`The processor ended with ${status.signal ?? `status ${status.code}`}: ${complaints}`);
    }
  } finally {
    signal.removeEventListener("abort", stop);
    await stop();
  }
}

async function lastWordsOf(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  let words = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) words = (words + text).slice(-QUOTED_LENGTH);
  return words.trim();
}
