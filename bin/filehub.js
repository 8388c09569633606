#!/usr/bin/env node
// The installed package's command. It runs on Node, and hands over to the Deno that npm installed beside it.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";
import { denoArguments } from "../lib/tasks.js";
import { COMMANDS, HELP_WORDS, helpFor } from "./commands.js";

const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"];

const names = Object.keys(COMMANDS);
const [name, ...args] = process.argv.slice(2);

if (names.includes(name)) {
  launch();
} else if (HELP_WORDS.includes(name)) {
  console.log(helpFor(names));
} else {
  if (name) console.error("There is no command %s", name);
  console.error(helpFor(names));
  process.exitCode = 2;
}

function launch() {
  // This gives the binary's path. The deno package's own command passes on no signal.
  const deno = createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
  const child = spawn(deno, [...denoArguments(name), ...args], {
    stdio: "inherit",
    env: { ...process.env, FILEHUB_INSTALLED: "1", DENO_NO_UPDATE_CHECK: "1" },
  });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}
