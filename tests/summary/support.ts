import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";

export const summaryTo = (deliver, to = ["buyer@example.com"]) => ({
  summary: { from: "hub@example.com", to, deliver },
});

/** A message as an independent parser reads it, with its attachment's rows as `orders`. */
export async function readMail(bytes) {
  const mail = await PostalMime.parse(bytes);
  const [{ filename, content }] = mail.attachments;
  const stream = new Response(content).body;
  const csv = await new Response(
    filename.endsWith(".gz") ? stream.pipeThrough(new DecompressionStream("gzip")) : stream,
  )
    .text();
  const orders = parse(csv, { columns: true });
  return { ...mail, orders, ids: orders.map((row) => `${row.order_id}${row.late_arrival === "yes" ? " late" : ""}`) };
}

/** A real SMTP server. It refuses the addresses in `refused`, and awaits `beforeAnswer` once it has a message. */
export async function startSmtp(options = { disabledCommands: ["STARTTLS"] }) {
  const smtp = { mails: [], logins: [], refused: new Set(), beforeAnswer: () => {} };
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password }, { secure }, answer) {
      smtp.logins.push({ username, password, secure });
      answer(null, { user: username });
    },
    onRcptTo: ({ address }, _, answer) => answer(smtp.refused.has(address) ? new Error("No such mailbox") : null),
    async onData(stream, { envelope, secure }, answer) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      smtp.mails.push({ ...await readMail(await buffer(stream)), recipients, secure });
      await smtp.beforeAnswer();
      answer();
    },
    ...options,
  });
  // Tests kill clients and refuse certificates on purpose.
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${server.server.address().port}`;
  return Object.assign(smtp, {
    address,
    url: `smtp://${address}`,
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)),
  });
}

/** The statement that stores one order. */
export const orderSql = (id, date, total = "10.00", currency = "USD", supplier = "ACME") => `
  insert into orders (order_id, supplier_code, order_date, order_total, currency)
  values ($$${id}$$, $$${supplier}$$, '${date}', ${total}, '${currency}');`;
