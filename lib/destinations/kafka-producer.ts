/** The library's producer, with two of its requests changed. The tests named "the Kafka library" say what this relies on. */
import { Buffer } from "node:buffer";
import {
  addPartitionsToTxnV3,
  type API,
  type Callback,
  crc32c,
  createAPI,
  type CreateRecordsBatchOptions,
  kGetApi,
  Producer,
  produceV7,
  Writer,
} from "@platformatic/kafka";
import type { Message } from "./destination.ts";

const MAX_REMEMBERED_TEXTS = 10_000;
const texts = new Map<string, Buffer>();
const [RECORD_FORMAT, IS_TRANSACTIONAL] = [2, 1 << 4];

/** The library passes a value on untouched, so each of ours travels as one. */
interface Outgoing {
  topic: string;
  partition: number;
  key: Buffer;
  value: Message;
}

const REQUESTS: Record<string, unknown> = {
  // From version 4 this is meant for brokers, and needs the ClusterAction right. Java's client stops at 3 as well.
  AddPartitionsToTxn: addPartitionsToTxnV3.api,
  // The library makes some twenty buffers for each record, which took a fifth of a large run's time.
  Produce: createAPI(produceV7.api.key, produceV7.api.version, produceRequest, produceV7.parseResponse, false, false),
};

export class KafkaProducer extends Producer<Buffer, Message> {
  override [kGetApi]<Request extends unknown[], Response>(name: string, found: Callback<API<Request, Response>>): void {
    if (name in REQUESTS) found(null, REQUESTS[name] as API<Request, Response>);
    else super[kGetApi](name, found);
  }
}

/** For the messages of one topic. */
export function produceRequest(
  acks: number,
  timeout: number,
  messages: Outgoing[],
  options: Partial<CreateRecordsBatchOptions>,
): Writer {
  const partitions = Map.groupBy(messages, ({ partition }) => partition);
  const request = Writer.create().appendString(options.transactionalId, false).appendInt16(acks).appendInt32(timeout)
    .appendInt32(1).appendString(messages[0].topic, false).appendInt32(partitions.size);
  for (const [partition, messages] of partitions) {
    request.appendInt32(partition).appendBytes(recordBatch(messages, options), false);
  }
  return request;
}

/** https://kafka.apache.org/documentation/#recordbatch */
function recordBatch(messages: Outgoing[], options: Partial<CreateRecordsBatchOptions>): Buffer {
  const { transactionalId, producerId, producerEpoch, sequences } = options;
  const [now, { topic, partition }] = [BigInt(Date.now()), messages[0]];
  const checked = Writer.create().appendInt16(transactionalId ? IS_TRANSACTIONAL : 0).appendInt32(messages.length - 1)
    .appendInt64(now).appendInt64(now).appendInt64(producerId!).appendInt16(producerEpoch!)
    .appendInt32(sequences!.getWithDefault(`${topic}:${partition}`, 0)).appendInt32(messages.length)
    .append(records(messages)).buffer;
  const batch = Writer.create().appendInt32(0).appendInt8(RECORD_FORMAT).appendUnsignedInt32(crc32c(checked));
  return batch.append(checked).prependLength().appendInt64(0n, false).buffer;
}

function records(messages: Outgoing[]): Buffer {
  const sizes: number[] = [];
  const headerParts = messages.map(({ key, value: { body, headers = {}, key: id } }, index) => {
    const parts: Uint8Array[] = [];
    for (const name in headers) {
      parts.push(bytesOf(name), headers[name] === id ? Buffer.from(id) : bytesOf(headers[name]));
    }
    const size = 2 + sizeOf(index) + sizeWithLength(key) + sizeWithLength(body) + sizeOf(parts.length / 2);
    sizes.push(parts.reduce((sum, part) => sum + sizeWithLength(part), size));
    return parts;
  });
  const buffer = Buffer.allocUnsafe(sizes.reduce((sum, size) => sum + sizeOf(size) + size, 0));
  let end = 0;

  /** A varint holds twice the number, seven bits to a byte. */
  function writeNumber(number: number): void {
    let rest = number * 2;
    for (; rest > 0x7f; rest >>>= 7) buffer[end++] = rest | 0x80;
    buffer[end++] = rest;
  }
  function writeBytes(bytes: Uint8Array): void {
    writeNumber(bytes.length);
    buffer.set(bytes, end);
    end += bytes.length;
  }

  for (const [index, { key, value }] of messages.entries()) {
    // The zeros are its attributes, and its distance from the batch's time.
    [sizes[index], 0, 0, index].forEach(writeNumber);
    writeBytes(key);
    writeBytes(value.body);
    writeNumber(headerParts[index].length / 2);
    headerParts[index].forEach(writeBytes);
  }
  return buffer;
}

function sizeOf(number: number): number {
  return number < 0x40 ? 1 : 1 + sizeOf(number >>> 7);
}

function sizeWithLength({ length }: Uint8Array): number {
  return sizeOf(length) + length;
}

/** But for a message's id, the same few texts come again and again. */
export function bytesOf(text: string): Buffer {
  if (texts.size > MAX_REMEMBERED_TEXTS) texts.clear();
  return texts.get(text) ?? texts.getOrInsert(text, Buffer.from(text));
}
