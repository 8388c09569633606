import { redact } from "./secrets.ts";
import { printable } from "./text.ts";

type Level = "info" | "warning" | "error";
type Properties = Record<string, unknown> & { reason?: string };

let format: typeof jsonLine | undefined;

/** `log.info("Posted a part", { feed, file })`. The message is fixed; whatever varies goes in the properties. */
export const log = { info: writer("info"), warn: writer("warning"), error: writer("error") };

/** Logs go to stderr: readable on a terminal, JSON lines elsewhere. Until this is called, nothing is logged. */
export function startLogging(): void {
  format = Deno.stderr.isTerminal() ? readable : jsonLine;
}

function writer(level: Level): (message: string, properties?: Properties) => void {
  return (message, properties = {}) => format && console.error("%s", format(level, message, properties));
}

function jsonLine(level: Level, message: string, properties: Properties): string {
  const reason = properties.reason && redact(properties.reason);
  return JSON.stringify({ time: new Date().toISOString(), level, message, ...properties, reason });
}

function readable(level: Level, message: string, { reason, ...others }: Properties): string {
  const time = new Date().toTimeString().slice(0, 8);
  const details = Object.entries(others).map(([key, value]) => ` ${key}=${value}`).join("");
  return printable(redact(`${time} ${level.padEnd(7)} ${message}${details}${reason ? `: ${reason}` : ""}`));
}
