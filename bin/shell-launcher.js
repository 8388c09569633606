// Prints the container's command: a shell script that becomes Deno, so that no launcher stays in memory.
import { denoArguments } from "../lib/tasks.js";
import { COMMANDS, HELP_WORDS, helpFor } from "./commands.js";

// These two need the starter settings, which the image leaves out.
const names = Object.keys(COMMANDS).filter((name) => !["init", "demo"].includes(name));

const quoted = (word) => `'${word.replaceAll("'", String.raw`'\''`)}'`;
const branch = (name) => `  ${name}) shift; exec deno ${denoArguments(name).map(quoted).join(" ")} "$@" ;;`;

console.log(`#!/bin/sh
export FILEHUB_INSTALLED=1
help=${quoted(helpFor(names))}
case "$1" in
${names.map(branch).join("\n")}
  ${HELP_WORDS.join("|")}) echo "$help"; exit ;;
  ?*) printf 'There is no command %s in this image\\n' "$1" >&2 ;;
esac
echo "$help" >&2
exit 2`);
