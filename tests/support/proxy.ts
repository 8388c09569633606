/** A TCP proxy on loopback that makes the network slow or faulty. */
import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { HOST } from "./services/process.ts";

export type Direction = "toServer" | "toClient";

/** `connection` counts from 1, so that a test can pair a request with its answer. */
export type ChunkTest = (chunk: Buffer, direction: Direction, connection: number) => boolean;

export interface ProxyOptions {
  /** A free one by default. */
  port?: number;
  roundTripMs?: number;
  /** For each direction of each connection. */
  bytesPerSecond?: number;
}

/** A fault that is waiting for its moment. `passes` says how much of the chunk goes through first, once it has come. */
interface Trap {
  passes(...chunk: Parameters<ChunkTest>): number | undefined;
  spring(): void;
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

export async function startProxy(targetPort: number, { port = 0, roundTripMs = 0, bytesPerSecond }: ProxyOptions = {}) {
  const sockets = new Set<Socket>();
  let connections = 0;
  let trap: Trap | undefined;
  let held: (() => void)[] | undefined;

  // Timers of one length fire in order, so the delay neither reorders chunks nor limits how many are under way.
  const delayed = (step: () => void) => roundTripMs > 0 ? setTimeout(step, roundTripMs / 2) : step();
  const unlessStalled = (step: () => void) => held ? held.push(step) : step();

  function relay(from: Socket, to: Socket, direction: Direction, connection: number): void {
    sockets.add(from);
    from.on("error", () => {});
    from.on("data", (chunk: Buffer) => delayed(() => unlessStalled(() => forward(chunk))));
    if (bytesPerSecond) {
      from.on("data", ({ length }) => (from.pause(), setTimeout(() => from.resume(), length / bytesPerSecond * 1000)));
    }
    from.on("end", () => delayed(() => unlessStalled(() => to.end())));
    from.on("close", () => {
      sockets.delete(from);
      delayed(() => unlessStalled(() => to.destroySoon()));
    });
    to.on("drain", () => from.resume());

    function forward(chunk: Buffer): void {
      if (!to.writable) return;
      const passed = trap?.passes(chunk, direction, connection);
      if (passed === undefined) return void (to.write(chunk) || from.pause());
      const { spring } = trap!;
      trap = undefined;
      to.write(chunk.subarray(0, passed));
      spring();
      held?.push(() => forward(chunk.subarray(passed)));
    }
  }

  const socketOptions = { noDelay: true, allowHalfOpen: true };
  const server = createServer(socketOptions, (client) => {
    const upstream = connect({ host: HOST, port: targetPort, ...socketOptions });
    relay(client.setNoDelay(true), upstream.setNoDelay(true), "toServer", ++connections);
    relay(upstream, client, "toClient", connections);
  });
  await once(server.listen(port, HOST), "listening");

  const cut = () => sockets.forEach((socket) => socket.destroySoon());
  const stall = () => void (held ??= []);

  /** Sets the one trap, and resolves when it has sprung. */
  function arm(passes: Trap["passes"], fault: () => void): Promise<void> {
    return new Promise((resolve) => trap = { passes, spring: () => resolve(fault()) });
  }

  return {
    port: (server.address() as AddressInfo).port,
    connections: () => connections,
    /** Closes every open connection. New ones are accepted. */
    cut,
    cutAfter: (bytes: number, direction: Direction = "toClient") => arm(afterBytes(bytes, direction), cut),
    /** The chunk that matches is lost. */
    cutWhen: (test: ChunkTest) => arm(beforeMatch(test), cut),
    /** Passes nothing more, on old connections or new, and closes none. */
    stall,
    stallAfter: (bytes: number, direction: Direction = "toClient") => arm(afterBytes(bytes, direction), stall),
    /** The chunk that matches is held back too. */
    stallWhen: (test: ChunkTest) => arm(beforeMatch(test), stall),
    /** Ends a stall and delivers what it held back. Call `cut` first to lose that instead. */
    resume(): void {
      const steps = held ?? [];
      held = trap = undefined;
      steps.forEach(unlessStalled);
    },
    async [Symbol.asyncDispose](): Promise<void> {
      sockets.forEach((socket) => socket.destroy());
      await once(server.close(), "close");
    },
  };
}

function afterBytes(bytes: number, counted: Direction): Trap["passes"] {
  return (chunk, direction) => {
    if (direction !== counted) return undefined;
    bytes -= chunk.length;
    return bytes <= 0 ? chunk.length + bytes : undefined;
  };
}

function beforeMatch(test: ChunkTest): Trap["passes"] {
  return (...chunk) => test(...chunk) ? 0 : undefined;
}
