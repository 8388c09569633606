/** Where the summary goes: an SMTP server, or a folder of .eml files. */
import { join } from "node:path";
import nodemailer, { type NodemailerError, type SendMailOptions } from "nodemailer";
import { checkWritable, writeDurably } from "../durable.ts";
import { reasonOf } from "../errors.ts";
import { hostOf } from "../servers/server.ts";
import type { Settings } from "../settings/settings.ts";
import { summaryDestination } from "../settings/summary.ts";

const TIMEOUTS = { connectionTimeout: 20_000, greetingTimeout: 30_000, socketTimeout: 120_000 };

export interface Mail extends SendMailOptions {
  /** The same for every attempt at one message, and fit for a file name. */
  name: string;
  envelope: { from: string; to: string[] };
}

export interface Mailer {
  /** Returns why each refused recipient was refused, by address. It throws if nobody got the mail. */
  send(mail: Mail): Promise<Map<string, string>>;
  /** Sends nothing, and describes what it found. */
  check(): Promise<string>;
}

export function openMailer(settings: Settings): Mailer {
  const destination = settings.read(summaryDestination, "summary", "deliver");
  if ("folder" in destination) return folder(settings.resolve(destination.folder));
  const { url, ca_file } = destination;
  try {
    return smtp(url, ca_file && Deno.readTextFileSync(settings.resolve(ca_file)));
  } catch (error) {
    throw settings.error(["summary", "deliver", "ca_file"], `cannot be read: ${reasonOf(error)}`);
  }
}

function folder(path: string): Mailer {
  return {
    async send(mail) {
      const writer = nodemailer.createTransport({ streamTransport: true, buffer: true, newline: "windows" });
      const { message } = await writer.sendMail(mail);
      await writeDurably(join(path, `${mail.name}.eml`), message as Uint8Array);
      return new Map();
    },
    check: () => checkWritable(path),
  };
}

function smtp(url: URL, ca?: string): Mailer {
  const secure = url.protocol === "smtps:";
  const auth = url.username
    ? { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) }
    : undefined;
  const transport = nodemailer.createTransport({
    host: hostOf(url),
    port: url.port || (secure ? 465 : auth ? 587 : 25),
    secure,
    auth,
    requireTLS: Boolean(auth),
    tls: { ca },
    ...TIMEOUTS,
  });

  function fail(cause: NodemailerError): never {
    const refusals = cause.rejectedErrors?.map(({ recipient, response }) => `${recipient} was refused: ${response}`);
    const hint = auth && cause.code === "ETLS" ? " (a password is only ever sent over TLS)" : "";
    throw new Error(`Mail server ${url.host}: ${refusals?.join("; ") || reasonOf(cause)}${hint}`, { cause });
  }

  return {
    async send(mail) {
      const { envelope, rejectedErrors = [] } = await transport.sendMail(mail).catch(fail);
      // nodemailer respells addresses, as with an international domain, but keeps their order.
      const addressOf = (recipient?: string): string => mail.envelope.to[envelope.to.indexOf(recipient!)];
      return new Map(rejectedErrors.map(({ recipient, response }) => [addressOf(recipient), String(response)]));
    },
    async check() {
      await transport.verify().catch(fail);
      return `${url.host} answers${auth ? " and accepts the password" : ""}`;
    },
  };
}
