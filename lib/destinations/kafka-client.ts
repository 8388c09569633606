/** Our requests to Kafka. tests/services/kafka-client.test.ts says what they rely on inside the library. */
import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import {
  addPartitionsToTxnV3,
  Admin,
  type API,
  type Callback,
  compatibilityPartitioner,
  ConfigResourceTypes,
  type Consumer,
  FindCoordinatorKeyTypes,
  findErrorBy,
  kGetApi,
  type Message as ConsumedMessage,
  type MessageToProduce,
  Producer,
} from "@platformatic/kafka";
import type { KafkaTopic } from "../settings/kafka.ts";
import type { Settings } from "../settings/settings.ts";
import type { Message } from "./destination.ts";
import { KafkaConnection } from "./kafka-connection.ts";

// A killed worker's open transaction holds up read_committed consumers until the next run, or at most this long.
const TRANSACTION_TIMEOUT_MS = 60_000;
const RECEIPT_PARTITION = 0;
// Even the longest rows then stay under the broker's default limit of 1 MB.
const MESSAGES_PER_REQUEST = 500;
const MAX_REMEMBERED_TEXTS = 10_000;

/** The connections for one topic. Transactions and receipts need a transactional id, which also names the group. */
export class KafkaClient implements AsyncDisposable {
  partitions = 0;
  private readonly admin: Admin;
  private readonly producer: Producer;
  private readonly texts = new Map<string, Buffer>();
  private groupCoordinator?: number;

  private constructor(private connection: KafkaConnection, private topic: string, private id: string) {
    this.admin = new Admin(connection.options);
    this.producer = new UnprivilegedProducer({
      ...connection.options,
      transactionalId: id,
      idempotent: true,
      producerId: -1n,
      producerEpoch: -1,
      timeout: TRANSACTION_TIMEOUT_MS,
      partitioner: compatibilityPartitioner,
    });
  }

  /** Fails at once if no broker is there or the topic is missing. */
  static async connect(kafka: KafkaTopic, settings: Settings, transactionalId = "filehub"): Promise<KafkaClient> {
    const connection = new KafkaConnection(kafka, settings);
    await connection.putAnsweringBrokerFirst();
    await using onFailure = new AsyncDisposableStack();
    const client = onFailure.use(new KafkaClient(connection, kafka.topic, transactionalId));
    const { topics } = await connection.step(() => client.producer.metadata({ topics: [kafka.topic], retries: 1 }));
    client.partitions = topics.get(kafka.topic)!.partitionsCount;
    onFailure.move();
    return client;
  }

  /** The first copy of a repeated commit could still arrive, and would commit half of a later transaction. */
  get hasRepeatedCommit(): boolean {
    return this.connection.retried.has("endTransaction");
  }

  /** Gives undefined if this user may not know. */
  isCompacted(): Promise<boolean | undefined> {
    const resource = { resourceType: ConfigResourceTypes.TOPIC, resourceName: this.topic };
    return this.connection.step(() =>
      this.admin.describeConfigs({ resources: [{ ...resource, configurationKeys: ["cleanup.policy"] }] }).then(
        ([{ configs }]) => configs.some(({ value }) => value?.includes("compact")),
        (error) => findErrorBy(error, "apiId", "TOPIC_AUTHORIZATION_FAILED") ? undefined : Promise.reject(error),
      )
    );
  }

  /** Shuts out any earlier producer with this id. The broker answers only when that one's transaction has ended. */
  fence(): Promise<void> {
    return this.connection.step(async () => await (await this.producer.beginTransaction()).cancel());
  }

  async startReceipts(): Promise<void> {
    const topics = [{ name: this.topic, partitionOffsets: [{ partition: RECEIPT_PARTITION, offset: 0n }] }];
    const [[{ nodeId }]] = await this.connection.step(() =>
      Promise.all([
        this.admin.findCoordinator({ keyType: FindCoordinatorKeyTypes.GROUP, keys: [this.id] }),
        this.admin.alterConsumerGroupOffsets({ groupId: this.id, topics }),
      ])
    );
    this.groupCoordinator = nodeId;
  }

  async readReceipt(): Promise<number | undefined> {
    const [{ topics }] = await this.connection.step(() =>
      this.admin.listConsumerGroupOffsets({ groups: [this.id], requireStable: true })
    );
    const offset = topics.find(({ name }) => name === this.topic)?.partitions[0]?.committedOffset ?? -1n;
    return offset < 0n ? undefined : Number(offset);
  }

  /** Outside any transaction. */
  async send(message: Message): Promise<void> {
    await this.connection.step(() => this.producer.send({ messages: [this.recordOf(message)] }));
  }

  /** Sends the messages and the receipt in one transaction. */
  async commit(messages: Iterable<Message>, receipt: number): Promise<void> {
    const transaction = await this.connection.step(() => this.producer.beginTransaction());
    const records = Iterator.from(messages).map((message) => this.recordOf(message));
    const nextRequest = (): MessageToProduce[] =>
      Array.from({ length: MESSAGES_PER_REQUEST }, () => records.next().value!).filter(Boolean);
    for (let request = nextRequest(); request.length > 0;) {
      // The next request is made ready while the broker works on this one.
      const sent = this.connection.step(() => transaction.send({ messages: request }));
      [, request] = await Promise.all([sent, setImmediate().then(nextRequest)]);
    }
    // The library takes an offset from a consumer and its message, and commits the one after it.
    const consumer = { groupId: this.id, coordinatorId: this.groupCoordinator, generationId: -1, memberId: "" };
    const consumed = { topic: this.topic, partition: RECEIPT_PARTITION, offset: BigInt(receipt - 1) };
    await this.connection.step(async () => {
      await transaction.addConsumer(consumer as Partial<Consumer> as Consumer);
      await transaction.addOffset({ ...consumed, metadata: { consumer } } as unknown as ConsumedMessage);
      await transaction.commit();
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.admin.close(), this.producer.close()]);
  }

  private recordOf({ key, partitionKey = key, body, headers = {} }: Message): MessageToProduce {
    const encoded = new Map<Buffer, Buffer>();
    for (const name in headers) {
      encoded.set(this.bytesOf(name), headers[name] === key ? Buffer.from(key) : this.bytesOf(headers[name]));
    }
    const value = Buffer.isBuffer(body) ? body : Buffer.from(body);
    return { topic: this.topic, key: this.bytesOf(partitionKey), value, headers: encoded };
  }

  /** But for a message's own key, the same few texts come again and again. */
  private bytesOf(text: string): Buffer {
    if (this.texts.size > MAX_REMEMBERED_TEXTS) this.texts.clear();
    return this.texts.getOrInsertComputed(text, (text) => Buffer.from(text));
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
