/** Mail goes to an SMTP server, or into a folder as .eml files. */
import { Buffer } from "node:buffer";
import nodemailer, { type NodemailerError, type SendMailOptions } from "nodemailer";
import { reasonOf } from "../errors.ts";
import { hostOf } from "../servers/server.ts";
import type { Settings } from "../settings/settings.ts";
import { type Mailbox, mailRelay } from "../settings/mail.ts";
import type { Destination, Message } from "./destination.ts";
import { folderDestination } from "./folder.ts";

const TIMEOUTS = { connectionTimeout: 20_000, greetingTimeout: 30_000, socketTimeout: 120_000 };

export interface Mail extends Message {
  envelope: { from: string; to: string[] };
}

/** The server took the mail for some of its recipients only. */
export class PartlyRefused extends Error {
  override name = "PartlyRefused";

  /** `refusals` holds the server's answers, by address. */
  constructor(readonly refusals: Map<string, string>) {
    super(Array.from(refusals, ([address, answer]) => `${address} was refused: ${answer}`).join("; "));
  }
}

/** `key` becomes the Message-ID, by which mailboxes drop a repeat. */
export async function composeMail(
  key: string,
  recipients: string[],
  content: SendMailOptions & { from: Mailbox },
): Promise<Mail> {
  const from = content.from.address;
  const { message } = await nodemailer.createTransport({ streamTransport: true, buffer: true, newline: "windows" })
    .sendMail({
      ...content,
      messageId: `<${key}@${from.split("@")[1]}>`,
      headers: { "Auto-Submitted": "auto-generated" },
    });
  return { key, name: `${key}.eml`, body: message as Buffer<ArrayBuffer>, envelope: { from, to: recipients } };
}

/** The place that the settings name at `keys`. */
export function mailDestination(settings: Settings, ...keys: string[]): Destination<Mail> {
  const relay = settings.read(mailRelay, ...keys);
  if ("folder" in relay) return folderDestination(settings.resolve(relay.folder));
  try {
    return smtp(relay.url, relay.ca_file && Deno.readTextFileSync(settings.resolve(relay.ca_file)));
  } catch (error) {
    throw settings.error([...keys, "ca_file"], `cannot be read: ${reasonOf(error)}`);
  }
}

function smtp(url: URL, ca?: string): Destination<Mail> {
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
      const { envelope, rejectedErrors = [] } = await transport
        .sendMail({ envelope: mail.envelope, raw: Buffer.from(mail.body) }).catch(fail);
      if (rejectedErrors.length === 0) return;
      // nodemailer respells addresses, as with an international domain, but keeps their order.
      const addressOf = (recipient?: string): string => mail.envelope.to[envelope.to.indexOf(recipient!)];
      throw new PartlyRefused(
        new Map(rejectedErrors.map(({ recipient, response }) => [addressOf(recipient), String(response)])),
      );
    },
    async check() {
      await transport.verify().catch(fail);
      return `${url.host} answers${auth ? " and accepts the password" : ""}`;
    },
  };
}
