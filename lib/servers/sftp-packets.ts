import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";
import type { SFTPWrapper } from "ssh2-types";

interface Channel {
  outgoing: { id: number; packetSize: number; state: string };
  _protocol: { channelData(id: number, data: Uint8Array): void };
}

/**
 * Sends the requests of one turn of the event loop in one SSH packet. ssh2 would encrypt and write each by itself,
 * which costs both ends more than a small file does. It has no option for this, so deno.lock pins its version.
 */
export function bundleRequests(sftp: SFTPWrapper): void {
  const { outgoing, _protocol: protocol } = sftp as unknown as Channel;
  const send = protocol.channelData.bind(protocol);
  let requests: Uint8Array[] = [];
  let size = 0;

  function flush(): void {
    if (size > 0 && outgoing.state === "open") send(outgoing.id, Buffer.concat(requests, size));
    [requests, size] = [[], 0];
  }

  protocol.channelData = (_, data): void => {
    if (size + data.length > outgoing.packetSize) flush();
    if (requests.push(data) === 1) setImmediate(flush);
    size += data.length;
  };
}
