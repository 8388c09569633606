/** An outside command in place of our engines, for a stylesheet that needs the whole of a very large document. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";

const QUOTED_LENGTH = 1000;

export interface ProcessorRun {
  command: string[];
  params: Record<string, string>;
  files: { in: string; xsl: string; out: string };
  cwd: string;
  signal: AbortSignal;
}

/** A command with no {out} writes its result to standard output. */
export async function runProcessor({ command, params, files, cwd, signal }: ProcessorRun): Promise<void> {
  const [program, ...args] = command.flatMap((argument) =>
    argument === "{params}"
      ? Object.entries(params).map((pair) => pair.join("="))
      : argument.replace(/\{(in|xsl|out)\}/g, (_, name: keyof typeof files) => files[name])
  );
  const child = spawn(program, args, { cwd, signal, killSignal: "SIGKILL", stdio: ["ignore", "pipe", "pipe"] });
  let complaints = "";
  child.stderr.on("data", (text) => complaints = (complaints + text).slice(-QUOTED_LENGTH));
  const namesOutput = command.some((argument) => argument.includes("{out}"));
  if (namesOutput) child.stdout.resume();
  try {
    const saving = namesOutput || writeFile(files.out, child.stdout);
    const [[code, killer]] = await Promise.all([once(child, "close"), saving]);
    if (code !== 0) throw new Error(`The processor ended with ${killer ?? `status ${code}`}: ${complaints.trim()}`);
  } finally {
    child.kill("SIGKILL");
  }
}
