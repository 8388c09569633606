import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { native } from "./xml/native.ts";

/**
 * A large download leaves a hundred megabytes of dead buffers. What follows makes too little garbage to have them
 * collected, so they would stay for as long as the engines' threads run, on top of those threads' own memory.
 */
export function releaseGarbage(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")({ type: "major", flavor: "last-resort" });
  native?.malloc_trim?.(0n);
}
