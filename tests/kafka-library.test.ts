/** What lib/destinations relies on inside @platformatic/kafka. The rest is in tests/services/timesheets.test.ts. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { NumericMap, produceV7 } from "@platformatic/kafka";
import { mock } from "node:test";
import { produceRequest } from "../lib/destinations/kafka-producer.ts";

Deno.test("the Kafka library writes the same Produce request as we do, byte for byte", () => {
  const sequences = new NumericMap([["t:1", 700]]);
  const sizes = [0, 1, 63, 64, 127, 128, 8191, 8192, 70_000, ...Array(200).fill(50)];
  const ours = sizes.map((size, index) => {
    const headers = index % 5 ? { "filehub-file": "é".repeat(size), "filehub-row-id": `id${index}` } : undefined;
    const value = { key: `id${index}`, body: new Uint8Array(size).fill(index), headers };
    return { topic: "t", partition: index % 3, key: Buffer.from(`k${index}`), value };
  });
  const bytes = (headers = {}) => new Map(Object.entries(headers).map((pair) => pair.map((text) => Buffer.from(text))));
  const theirs = ours.map(({ value, ...rest }) => ({
    ...rest,
    value: Buffer.from(value.body),
    headers: bytes(value.headers),
  }));
  const now = mock.method(Date, "now", () => 1_700_000_000_000);
  try {
    for (const transactionalId of ["filehub-1", undefined]) {
      const options = { transactionalId, producerId: 9n, producerEpoch: 3, sequences };
      const [actual, expected] = [
        produceRequest(-1, 500, ours, options),
        produceV7.createRequest(-1, 500, theirs, options),
      ];
      assert(actual.buffer.equals(expected.buffer));
    }
  } finally {
    now.mock.restore();
  }
});
