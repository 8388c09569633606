import assert from "node:assert/strict";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import pRetry from "p-retry";
import { projectPath } from "../support/hub.ts";
import { findProgram } from "../support/services/process.ts";

export const ACME_ORDER = "PO,Date,Article,Quantity,Price\nA-1,2026-06-23,NUT,3,1.50\n";

/** A program that .ci/install provides. */
export function tool(name) {
  try {
    return findProgram(name, name, [projectPath(".cache/bin")]);
  } catch {
    throw new Error(`This test needs ${name}. On Debian, as root: bash .ci/install`);
  }
}

/** Starts a command. `finished` gives its `code`, `signal`, `stdout` and `stderr`. */
export function start([program, ...args], options = {}) {
  const child = new Deno.Command(program, { args, stdin: "null", stdout: "piped", stderr: "piped", ...options })
    .spawn();
  const finished = child.output().then(({ code, signal, ...output }) => {
    const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
    return { code, signal, stdout, stderr };
  });
  return { child, finished };
}

/** Checks a started command's exit code, and returns its result. */
export async function exits(code, { finished }) {
  const result = await finished;
  assert.equal(result.code, code, result.stdout + result.stderr);
  return result;
}

/** Writes a file that is old enough to be taken. */
export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  utimesSync(path, 1e9, 1e9);
}

export function outcomesIn({ stdout }) {
  return Object.fromEntries(JSON.parse(stdout).files.map(({ name, outcome }) => [name, outcome]));
}

export function eventually(attempt) {
  const asError = (cause) => Promise.reject(new Error(cause.message, { cause }));
  // pRetry gives up at once on a TypeError, which is how fetch fails.
  return pRetry(() => attempt().catch(asError), { factor: 1, minTimeout: 100, retries: 600 });
}
