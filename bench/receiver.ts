/** A web service that only keeps what it is sent, since it shares the cores with the job that is being timed. */
import { Buffer } from "node:buffer";
import { HOST } from "../tests/support/services/process.ts";
import { fingerprintOf } from "./fingerprint.ts";

const SUM_MODULUS = 2 ** 52;

/** Every run's bodies go here. On a virtual machine, touching new memory would take longer than the posts do. */
let store = Buffer.alloc(0);

export class Receiver implements AsyncDisposable {
  private readonly bodies: Buffer[] = [];
  private used = 0;
  private readonly server = Deno.serve({ hostname: HOST, port: 0, onListen: () => {} }, async (request) => {
    const body = new Uint8Array(await request.arrayBuffer());
    const place = store.subarray(this.used, this.used += body.length);
    place.set(body);
    this.bodies.push(place);
    body.buffer.transfer(0);
    return new Response();
  });
  readonly url = `http://${HOST}:${this.server.addr.port}/parts`;

  constructor(maxBytes: number) {
    if (store.length < maxBytes) store = Buffer.alloc(maxBytes, 1);
  }

  /** The number of elements named `name`, and a hash of their bytes that does not depend on their order. */
  records(name: string): { count: number; sum: number } {
    const element = new RegExp(`<${name}[ >].*?</${name}>`, "gs");
    return this.tally((body) => body.toString("latin1").match(element) ?? []);
  }

  jsonRecords(): { count: number; sum: number } {
    return this.tally((body) => JSON.parse(body.toString()).map((record: unknown) => JSON.stringify(record)));
  }

  private tally(recordsIn: (body: Buffer) => string[]): { count: number; sum: number } {
    let [count, sum] = [0, 0];
    for (const body of this.bodies) {
      for (const record of recordsIn(body)) {
        count++;
        sum = (sum + parseInt(fingerprintOf(record), 16)) % SUM_MODULUS;
      }
    }
    return { count, sum };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.server.shutdown();
  }
}
