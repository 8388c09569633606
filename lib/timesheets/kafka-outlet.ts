/**
 * A batch is one Kafka transaction. Its receipt is the batch's id, committed inside that transaction as an offset of a
 * consumer group that has the sender's name and no members. The offset starts at 0, so that "never committed" can be
 * told from "expired".
 */
import { Buffer } from "node:buffer";
import type { Consumer, Message, MessageToProduce } from "@platformatic/kafka";
import { counted } from "../text.ts";
import type { Settings } from "../settings/settings.ts";
import type { KafkaTopic } from "../settings/kafka.ts";
import type { KafkaClient } from "./kafka-client.ts";
import type { Batch, Fate, Outlet, Sender } from "./outlet.ts";
import { rowId, rowJson } from "./row.ts";

const RECEIPT_PARTITION = 0;
// Even the longest rows then stay under the broker's default limit of 1 MB.
const ROWS_PER_REQUEST = 500;
const [FILE_HEADER, ROW_ID_HEADER] = ["filehub-file", "filehub-row-id"].map((name) => Buffer.from(name));

export class KafkaOutlet implements Outlet {
  readonly destination: string;

  constructor(private readonly kafka: KafkaTopic, private readonly settings: Settings) {
    this.destination = `topic ${kafka.topic}`;
  }

  async check(): Promise<string> {
    await using client = await this.connect("filehub-doctor");
    const partitions = await client.countPartitions();
    // Opening a sender needs the rights on transactional ids and on groups, and publishes nothing.
    await using _sender = await this.open(`filehub-${crypto.randomUUID()}`);
    return `${this.destination} with ${counted(partitions, "partition")}`;
  }

  async open(senderId: string): Promise<Sender> {
    await using onFailure = new AsyncDisposableStack();
    const client = onFailure.use(await this.connect(senderId));
    const topics = [{ name: this.kafka.topic, partitionOffsets: [{ partition: RECEIPT_PARTITION, offset: 0n }] }];
    await client.countPartitions();
    const [coordinatorId] = await client.step(() =>
      Promise.all([
        client.coordinatorOf(senderId),
        client.admin.alterConsumerGroupOffsets({ groupId: senderId, topics }),
        client.takeTransactionalId(),
      ])
    );
    onFailure.move();
    return new KafkaSender(client, this.kafka.topic, senderId, coordinatorId);
  }

  async fateOf(senderId: string, batchId: number): Promise<Fate | undefined> {
    await using client = await this.connect(senderId);
    await client.countPartitions();
    const [group] = await client.step(async () => {
      await client.takeTransactionalId();
      return await client.admin.listConsumerGroupOffsets({ groups: [senderId], requireStable: true });
    });
    const receipt = group.topics.find(({ name }) => name === this.kafka.topic)?.partitions[0]?.committedOffset ?? -1n;
    if (receipt < 0n) return undefined;
    return receipt === BigInt(batchId) ? "published" : "dropped";
  }

  /** The broker expires unused transactional ids and groups by itself. */
  leftovers(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async forget(): Promise<void> {}

  /** The library takes a quarter of a second to load, which a poll with nothing to publish is spared. */
  private async connect(senderId: string): Promise<KafkaClient> {
    const { KafkaClient } = await import("./kafka-client.ts");
    return new KafkaClient(this.kafka, this.settings, senderId);
  }
}

class KafkaSender implements Sender {
  constructor(
    private readonly client: KafkaClient,
    private readonly topic: string,
    private readonly groupId: string,
    private readonly coordinatorId: number,
  ) {}

  get spent(): boolean {
    return this.client.repeatedCommit;
  }

  async send(batch: Batch): Promise<void> {
    const transaction = await this.client.step(() => this.client.producer.beginTransaction());
    for (let start = 0; start < batch.rows.length; start += ROWS_PER_REQUEST) {
      await this.client.step(() => transaction.send({ messages: this.messages(batch, start) }));
    }
    await this.client.step(async () => {
      // The library takes these from a consumer and its message, of which it reads only the fields given here.
      await transaction.addConsumer({ groupId: this.groupId } as Consumer);
      await transaction.addOffset(this.receipt(batch) as Message);
      await transaction.commit();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.client[Symbol.asyncDispose]();
  }

  private messages({ fileName, rows }: Batch, start: number): MessageToProduce[] {
    const file = Buffer.from(fileName);
    return rows.slice(start, start + ROWS_PER_REQUEST).map((row) => ({
      topic: this.topic,
      key: Buffer.from(row.contractor),
      value: Buffer.from(rowJson(row)),
      headers: new Map([[FILE_HEADER, file], [ROW_ID_HEADER, Buffer.from(rowId(row))]]),
    }));
  }

  private receipt(batch: Batch): Partial<Message> {
    const consumer = { groupId: this.groupId, coordinatorId: this.coordinatorId, generationId: -1, memberId: "" };
    // The library commits the offset after the message's.
    return { topic: this.topic, partition: RECEIPT_PARTITION, offset: BigInt(batch.id - 1), metadata: { consumer } };
  }
}
