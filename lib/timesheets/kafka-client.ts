/** @platformatic/kafka, set up for transactions that fail within seconds and say why. */
import {
  addPartitionsToTxnV3,
  Admin,
  type API,
  type BaseOptions,
  type Callback,
  compatibilityPartitioner,
  FindCoordinatorKeyTypes,
  kGetApi,
  Producer,
} from "@platformatic/kafka";
import type { Settings } from "../settings/settings.ts";
import type { KafkaTopic } from "../settings/kafka.ts";

const CONNECT_TIMEOUT_MS = 3_000;
const STEP_TIMEOUT_MS = 10_000;
const MAX_RETRY_DELAY_MS = 250;
// A killed worker's open transaction holds up read_committed consumers until the next run, or at most this long.
const TRANSACTION_TIMEOUT_MS = 60_000;

/** The connections that work under one transactional id. */
export class KafkaClient implements AsyncDisposable {
  readonly admin: Admin;
  readonly producer: Producer;
  /** A commit was sent twice. The first copy could still arrive, and would commit half of a later transaction. */
  repeatedCommit = false;
  private lastRetried?: Error;

  constructor(private readonly destination: KafkaTopic, settings: Settings, transactionalId: string) {
    const { brokers, tls, sasl } = destination;
    const pem = (path?: string): string | undefined => path && Deno.readTextFileSync(settings.resolve(path));
    const options: BaseOptions = {
      clientId: "filehub",
      bootstrapBrokers: brokers,
      tls: tls && { ca: pem(tls.ca_file), cert: pem(tls.certificate_file), key: pem(tls.key_file) },
      sasl,
      connectTimeout: CONNECT_TIMEOUT_MS,
      retries: true,
      retryDelay: (_client, operation, attempt, _retries, error) => this.retryDelay(operation, attempt, error),
    };
    this.admin = new Admin(options);
    this.producer = new UnprivilegedProducer({
      ...options,
      transactionalId,
      idempotent: true,
      producerId: -1n,
      producerEpoch: -1,
      timeout: TRANSACTION_TIMEOUT_MS,
      partitioner: compatibilityPartitioner,
    });
  }

  /** The library retries for as long as it is allowed, so every wait for the broker goes through here. */
  async step<Result>(action: () => Promise<Result>): Promise<Result> {
    this.lastRetried = undefined;
    const { promise: timeUp, reject } = Promise.withResolvers<never>();
    const giveUp = (): void =>
      reject(new Error(`no result in ${STEP_TIMEOUT_MS / 1000} s`, { cause: this.lastRetried }));
    const timer = setTimeout(giveUp, STEP_TIMEOUT_MS);
    try {
      return await Promise.race([action(), timeUp]);
    } catch (cause) {
      const messages = [...new Set(messagesOf(cause))].join("; ");
      throw new Error(`Kafka at ${this.destination.brokers.join(", ")}: ${messages}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }

  /** A first contact, which fails at once if no broker is there or the topic is missing. */
  async countPartitions(): Promise<number> {
    const { topic } = this.destination;
    const { topics } = await this.step(() => this.producer.metadata({ topics: [topic], retries: 1 }));
    return topics.get(topic)!.partitionsCount;
  }

  /** Fences any earlier producer with this id. The broker answers only when that one's last transaction has ended. */
  async takeTransactionalId(): Promise<void> {
    await (await this.producer.beginTransaction()).cancel();
  }

  async coordinatorOf(groupId: string): Promise<number> {
    const [{ nodeId }] = await this.admin.findCoordinator({ keyType: FindCoordinatorKeyTypes.GROUP, keys: [groupId] });
    return nodeId;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.admin.close(), this.producer.close()]);
  }

  /** A broker is often busy for a moment with the transaction before, so the first retries come quickly. */
  private retryDelay(operation: string, attempt: number, error: Error): number {
    this.lastRetried = error;
    this.repeatedCommit ||= operation === "endTransaction";
    return Math.min(2 ** attempt, MAX_RETRY_DELAY_MS);
  }
}

/**
 * The library picks the newest AddPartitionsToTxn, but from version 4 that request is meant for brokers and needs the
 * ClusterAction right. Java's client stops at version 3 as well.
 */
class UnprivilegedProducer extends Producer {
  override [kGetApi]<Request extends unknown[], Response>(name: string, found: Callback<API<Request, Response>>): void {
    if (name !== "AddPartitionsToTxn") return super[kGetApi](name, found);
    found(null, addPartitionsToTxnV3.api as unknown as API<Request, Response>);
  }
}

/** The library wraps what went wrong in layers that only count the attempts. */
function messagesOf(error: unknown): string[] {
  if (error instanceof AggregateError) return error.errors.flatMap(messagesOf);
  return error instanceof Error ? [error.message.replace(/\.$/, ""), ...messagesOf(error.cause)] : [];
}
