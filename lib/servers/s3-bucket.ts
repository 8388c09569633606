import { type HeadObjectOutput, S3 } from "@aws-sdk/client-s3";
import pRetry from "p-retry";
import type { ServerSettings } from "../settings/server.ts";
import { fetchSigned } from "./s3-fetch.ts";
import type { Stamp } from "./server.ts";

export const NOT_FOUND = 404;
export const CHANGED = 412;
const BUSY = [429, 500, 502, 503, 504];
const WHILE_BUSY = { retries: 4, minTimeout: 200, randomize: true };

/** An answer to HEAD has no body, and so no words of its own. */
const STATUS_TEXTS: Record<number, string> = {
  403: "Access Denied; check the keys, and that they may list the bucket",
};

/** The server answered, and said no. */
export class S3Refusal extends Error {
  constructor(readonly status: number, cause: Error) {
    super(`${cause.name.startsWith("Unknown") ? STATUS_TEXTS[status] ?? "refused" : cause.message} (HTTP ${status})`, {
      cause,
    });
  }
}

/** For `catch`: these refusals become undefined. */
export function allow(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof S3Refusal && statuses.includes(error.status))) throw error;
  };
}

export class Bucket {
  isBroken = false;
  readonly name: string;
  readonly isAmazons: boolean;
  private s3: S3;

  /** Without keys, the client looks where AWS's own tools do: the environment, a profile, or the machine's role. */
  constructor({ url, endpoint, region, access_key_id, secret_access_key }: ServerSettings<"s3">) {
    this.name = url.hostname;
    this.isAmazons = !endpoint;
    this.s3 = new S3({
      endpoint: endpoint?.href,
      // An address from the environment would pass another maker's service off as Amazon's.
      ignoreConfiguredEndpointUrls: true,
      forcePathStyle: endpoint !== undefined,
      region: region ?? Deno.env.get("AWS_REGION") ?? "us-east-1",
      followRegionRedirects: !endpoint,
      credentials: access_key_id ? { accessKeyId: access_key_id, secretAccessKey: secret_access_key! } : undefined,
      // Many other makers' servers refuse AWS's newer checksums. The signature covers each body all the same.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      expectContinueHeader: false,
      // Whether a request may be sent again after a lost answer is not the client's to decide.
      maxAttempts: 1,
      requestHandler: { handle: fetchSigned },
    });
  }

  /** The object that a path names. */
  at(path: string): { Bucket: string; Key: string } {
    return { Bucket: this.name, Key: path.slice(1) };
  }

  stat(path: string): Promise<Stamp | undefined> {
    return this.send((s3) => s3.headObject(this.at(path))).then(stampOf, allow(NOT_FOUND));
  }

  /** A busy server is asked again. A request with no answer breaks the connection. */
  send<T>(request: (s3: S3) => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> =>
      request(this.s3).catch((error) => {
        const status = error?.$metadata?.httpStatusCode;
        if (status) throw new S3Refusal(status, error);
        this.isBroken = true;
        throw error;
      });
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      error instanceof S3Refusal && BUSY.includes(error.status);
    return pRetry(attempt, { ...WHILE_BUSY, shouldRetry });
  }

  close(): void {
    this.isBroken = true;
  }
}

/** To the second, since a listing may give fractions and a single answer never does. */
export function stampOf({ ContentLength = 0, LastModified, ETag }: HeadObjectOutput): Stamp {
  return { size: ContentLength, modifiedMs: Math.floor((LastModified?.getTime() ?? 0) / 1000) * 1000, tag: ETag };
}

/** A listing says whether it has encoded its keys. */
export function keyIn({ EncodingType }: { EncodingType?: string }, key = ""): string {
  return EncodingType ? decodeURIComponent(key.replaceAll("+", " ")) : key;
}
