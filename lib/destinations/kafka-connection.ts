/** Sets @platformatic/kafka up to find a broker that answers, and to fail within seconds and say why. */
import { Admin, type BaseOptions } from "@platformatic/kafka";
import type { KafkaTopic } from "../settings/kafka.ts";
import type { Settings } from "../settings/settings.ts";

const CONNECT_TIMEOUT_MS = 3_000;
const STEP_TIMEOUT_MS = 10_000;
const MAX_RETRY_DELAY_MS = 250;

export class KafkaConnection {
  readonly options: BaseOptions;
  /** The library's names of the requests that it has sent more than once. */
  readonly retried = new Set<string>();
  private lastError?: Error;

  constructor(private readonly topic: KafkaTopic, settings: Settings) {
    const { brokers, tls, sasl } = topic;
    const pem = (path?: string): string | undefined => path && Deno.readTextFileSync(settings.resolve(path));
    this.options = {
      clientId: "filehub",
      bootstrapBrokers: brokers,
      tls: tls && { ca: pem(tls.ca_file), cert: pem(tls.certificate_file), key: pem(tls.key_file) },
      sasl,
      connectTimeout: CONNECT_TIMEOUT_MS,
      retries: true,
      retryDelay: (_client, operation, attempt, _retries, error) => this.retryDelay(operation, attempt, error),
    };
  }

  /** The library always begins with the first broker, and waits 30 s if that one accepts a connection but is silent. */
  async putAnsweringBrokerFirst(): Promise<void> {
    const { brokers } = this.topic;
    if (brokers.length === 1) return;
    const clients = brokers.map((broker) => new Admin({ ...this.options, bootstrapBrokers: [broker], retries: 1 }));
    try {
      const answers = clients.map((client, index) => client.listApis().then(() => brokers[index]));
      this.options.bootstrapBrokers = [...new Set([await this.step(() => Promise.any(answers)), ...brokers])];
    } finally {
      // Closing may wait for a connection attempt to time out, which must hold nothing up.
      for (const client of clients) client.close().catch(() => {});
    }
  }

  /** The library retries for as long as it is allowed, so every wait for a broker goes through here. */
  async step<Result>(action: () => Promise<Result>): Promise<Result> {
    this.lastError = undefined;
    const { promise: timeUp, reject } = Promise.withResolvers<never>();
    const giveUp = (): void => reject(new Error(`no result in ${STEP_TIMEOUT_MS / 1000} s`, { cause: this.lastError }));
    const timer = setTimeout(giveUp, STEP_TIMEOUT_MS);
    try {
      return await Promise.race([action(), timeUp]);
    } catch (cause) {
      const reasons = [...new Set(reasonsOf(cause))].join("; ");
      throw new Error(`Kafka at ${this.topic.brokers.join(", ")}: ${reasons}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }

  /** A broker is often busy for a moment with the transaction before, so the first retries come quickly. */
  private retryDelay(operation: string, attempt: number, error: Error): number {
    this.lastError = error;
    this.retried.add(operation);
    return Math.min(2 ** attempt, MAX_RETRY_DELAY_MS);
  }
}

/** The library wraps what went wrong in layers that only count the attempts. */
function reasonsOf(error: unknown): string[] {
  if (error instanceof AggregateError) return error.errors.flatMap(reasonsOf);
  return error instanceof Error ? [error.message.replace(/\.$/, ""), ...reasonsOf(error.cause)] : [];
}
