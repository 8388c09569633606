import { configureSync, getLogger, type LogRecord } from "@logtape/logtape";
import { redact } from "./secrets.ts";
import { printable } from "./text.ts";

/** `log.info("Posted a part", { feed, file })`. The message is fixed; whatever varies goes in the properties. */
export const log = getLogger("filehub");

/** Logs go to stderr: readable on a terminal, JSON lines elsewhere. Until this is called, nothing is logged. */
export function startLogging(): void {
  const format = Deno.stderr.isTerminal() ? readable : jsonLine;
  configureSync({
    reset: true,
    sinks: { stderr: (record) => console.error("%s", format(record)) },
    loggers: [
      { category: "filehub", sinks: ["stderr"], lowestLevel: "info" },
      { category: ["logtape", "meta"], sinks: ["stderr"], lowestLevel: "warning" },
    ],
  });
}

function jsonLine({ timestamp, level, message, properties }: LogRecord): string {
  const entry = { time: new Date(timestamp).toISOString(), level, message: message.join(""), ...properties };
  return JSON.stringify(entry, (key, value) => key === "reason" && value ? redact(value) : value);
}

function readable({ timestamp, level, message, properties: { reason, ...others } }: LogRecord): string {
  const time = new Date(timestamp).toTimeString().slice(0, 8);
  const details = Object.entries(others).map(([key, value]) => ` ${key}=${value}`).join("");
  return printable(redact(`${time} ${level.padEnd(7)} ${message.join("")}${details}${reason ? `: ${reason}` : ""}`));
}
