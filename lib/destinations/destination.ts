/** One thing to send: a part, an event or a mail. Each kind of destination uses what it has a place for. */
export interface Message {
  /** The same on every attempt at this message, so that a receiver can tell a repeat. */
  key: string;
  /** Its file's name, in a folder. */
  name: string;
  body: Uint8Array<ArrayBuffer>;
  headers?: Record<string, string>;
}

/** Where things go: a web service, Kafka, a mail relay or a folder. */
export interface Destination<Sent extends Message = Message> extends Partial<AsyncDisposable> {
  /** Returns once the destination has the message for good. */
  send(message: Sent): Promise<void>;
  /** For `doctor`: reaches the destination and sends nothing. Describes what it found, or throws. */
  check(): Promise<string>;
}
