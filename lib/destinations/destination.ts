/** One thing to send: a part, an event or a mail. Each kind of destination uses what it has a place for. */
export interface Message {
  /** The same on every attempt at this message, so that a receiver can tell a repeat. */
  key: string;
  /** Its file's name, in a folder. */
  name: string;
  body: Uint8Array<ArrayBuffer>;
  headers?: Record<string, string>;
  /** Kafka keeps the messages that share this in order. It is `key` by default. */
  partitionKey?: string;
}

/** Where things go: a web service, Kafka, a mail relay or a folder. */
export interface Destination<Sent extends Message = Message> extends Partial<AsyncDisposable> {
  /** Returns once the destination has the message for good. */
  send(message: Sent): Promise<void>;
  /** For `doctor`: reaches the destination and sends nothing. Describes what it found, or throws. */
  check(): Promise<string>;
}

/** Messages that arrive all or none. In a folder they are the lines of one file. */
export interface Publication {
  /** From 1, and higher than any that its producer has sent before. */
  number: number;
  name: string;
  messages: Iterable<Message>;
}

/** Commits each publication together with a receipt. After an error it must not be used again. */
export interface Producer extends AsyncDisposable {
  /** Kafka takes them all in one transaction. */
  publish(publications: Publication[]): Promise<void>;
  /** The last publications went out, but the next ones need a new producer. */
  readonly isSpent: boolean;
}

/** A destination for what must arrive exactly once: it can say, after a crash, whether a publication did. */
export interface TransactionalDestination extends Destination {
  /** What the ledger calls it, such as "topic contractor-payroll". */
  readonly name: string;
  /** `id` must never have been used before. */
  openProducer(id: string): Promise<Producer>;
  /** Makes sure that the producer can never publish again, and then reads its receipts, unless they are gone. */
  publishedAmong(producerId: string, numbers: number[]): Promise<number[] | undefined>;
  /** For a destination whose receipts do not expire: the producers that have some here, and their removal. */
  receipts?: { producers(): Promise<string[]>; remove(producerId: string): Promise<void> };
}
