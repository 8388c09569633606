/** Checks and cuts a document in one pass, which may follow its download. It blocks, so large files get a thread. */
import { type Content, sizesOf } from "../../formats/content.ts";
import { native } from "../native.ts";
import { RangeReader } from "../ranges.ts";
import { JsonSplitter } from "./json-splitter.ts";
import { type Cutter, emptyLayout, type Layout, type SplitRules } from "./layout.ts";
import { Scanner } from "./scanner.ts";
import { Splitter } from "./splitter.ts";
import { assertWellFormed } from "./well-formed.ts";

const CHUNK_BYTES = 256 * 1024;

/** One shared number: how many bytes have arrived or, with its bits inverted, how many there are in all. */
export type Arrived = BigInt64Array;

export interface Pass {
  content: Content;
  arrived: Arrived;
  /** Without them, the document is only checked. */
  rules?: SplitRules;
  /** Where parts go that are not slices of the document. */
  workPath?: string;
}

export function cutterOf(rules?: SplitRules, workPath?: string): Cutter {
  if (rules) return rules.json ? new JsonSplitter(rules, workPath) : new Splitter(rules);
  // The scanner adds our limits on depth and on tags.
  const scanner = new Scanner({ open: () => false, close() {} });
  return { push: (chunk) => scanner.push(chunk), end: emptyLayout };
}

/** Without libxml2, the caller must check the document in another way. */
export function checkAndCut({ content, arrived, rules, workPath }: Pass): Layout {
  const cutter = cutterOf(rules, workPath);
  function* chunks(): Generator<Uint8Array<ArrayBuffer>> {
    const reader = new RangeReader();
    for (let position = 0, size; (size = sizeBeyond(arrived, position)) > position;) {
      const chunk = reader.read(content, [[position, position = Math.min(size, position + CHUNK_BYTES)]]);
      cutter.push(chunk);
      yield chunk;
    }
  }
  if (native) assertWellFormed(chunks());
  else for (const _ of chunks());
  return cutter.end();
}

export function nothingArrived(): Arrived {
  return new BigInt64Array(new SharedArrayBuffer(8));
}

/** Tells a pass how the content grows. It resolves once that is whole and sound. */
export async function announce(content: Content, arrived: Arrived, onGrowth?: (size: number) => void): Promise<void> {
  const publish = (value: bigint) => {
    Atomics.store(arrived, 0, value);
    Atomics.notify(arrived, 0);
  };
  try {
    for await (const size of sizesOf(content)) {
      publish(BigInt(size));
      onGrowth?.(size);
    }
  } finally {
    publish(~arrived[0]);
  }
}

function sizeBeyond(arrived: Arrived, position: number): number {
  while (Atomics.load(arrived, 0) === BigInt(position)) Atomics.wait(arrived, 0, BigInt(position));
  const size = Atomics.load(arrived, 0);
  return Number(size < 0 ? ~size : size);
}
