/** One file on its way to becoming parts, and the steps that every way there shares. */

import { join } from "node:path";
import { Rejection } from "../errors.ts";
import type { TransformFeed } from "../settings/transform.ts";
import { type Chunks, readInChunks } from "./files.ts";
import { Spool } from "./spool.ts";
import type { Workers } from "./workers.ts";
import { plainXml } from "./xml/plain.ts";
import { type Malformed, OverLimit, Scanner } from "./split/scanner.ts";
import type { EngineName } from "./xslt/engine.ts";

export interface Method {
  engine: EngineName | "processor" | "none";
  mode: "batches" | "whole" | "split";
  /** What ruled batches out. */
  obstacle?: string;
}

export interface Observer {
  /** Called again if batches turn out to be wrong part of the way. */
  begin(method: Method, totalBytes: number): void;
  advance(position: number): void;
  /** What xsl:message said. */
  message(text: string): void;
}

export interface Task {
  feed: TransformFeed;
  /** The path of the input, as plain XML. */
  input: string;
  size: number;
  folder: string;
  workers: Workers;
  observer: Observer;
  signal: AbortSignal;
}

export interface Parts {
  spool: Spool;
  method: Method;
}

/** Has a real parser judge the input while `work` runs. Its verdict comes first, since it can name the line. */
export async function whileChecking<T>({ input, workers }: Task, work: () => Promise<T>): Promise<T> {
  const working = work().catch((error) => {
    if (error instanceof OverLimit) workers.stop(error);
    throw error;
  });
  const [verdict, outcome] = await Promise.allSettled([workers.run("assertWellFormed", input), working]);
  if (verdict.status === "rejected") throw verdict.reason;
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

/** The scanner adds our limits on depth and on tags. */
export function checkInput(task: Task): Promise<void> {
  return whileChecking(task, async () => {
    const scanner = new Scanner({ open: () => false, close() {} });
    for await (const chunk of readInChunks(task.input, task.signal)) scanner.push(chunk);
  });
}

export function spool({ folder, feed }: Task, document: Chunks): Promise<Spool> {
  return Spool.fill(join(folder, "parts"), document, feed);
}

/** For a result that no engine of ours vouches for: `write` puts it in a file, where it is checked like an input. */
export async function spoolChecked(task: Task, write: (path: string) => Promise<void>): Promise<Spool> {
  const { folder, workers, signal } = task;
  const path = join(folder, "result");
  await write(path);
  let result: string;
  try {
    result = await plainXml({ path }, { stem: path, max_file_bytes: Infinity, signal });
    await workers.run("assertWellFormed", result);
  } catch (error) {
    throw error instanceof Rejection ? badResult(error) : error;
  }
  return spool(task, readInChunks(result, signal));
}

/** The input was sound, so the partner is not to blame. */
export function badResult({ message }: Rejection | Malformed): Error {
  return new Error(`The result of the transform is not an XML document: ${message}`);
}
