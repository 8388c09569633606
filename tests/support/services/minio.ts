import { Buffer } from "node:buffer";
import { S3 } from "@aws-sdk/client-s3";
import { Daemon, findProgram, freePort, HOST, owning, scratchFolder } from "./process.ts";

const KEYS = { access_key_id: "filehub-test", secret_access_key: "minio-test-password" };

export type Minio = Awaited<ReturnType<typeof startMinio>>;

/** A real S3 server. */
export async function startMinio() {
  const minio = findProgram("minio");
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "minio");
  const port = freePort();
  const endpoint = `http://${HOST}:${port}`;
  const s3 = new S3({
    endpoint,
    forcePathStyle: true,
    region: "us-east-1",
    credentials: { accessKeyId: KEYS.access_key_id, secretAccessKey: KEYS.secret_access_key },
    maxAttempts: 1,
  });
  stack.defer(() => s3.destroy());
  const daemon = stack.use(
    new Daemon({
      command: [minio, "server", "data", "--quiet", "--address", `${HOST}:${port}`, "--certs-dir", "certificates"],
      folder,
      env: {
        MINIO_ROOT_USER: KEYS.access_key_id,
        MINIO_ROOT_PASSWORD: KEYS.secret_access_key,
        MINIO_BROWSER: "off",
        MINIO_UPDATE: "off",
      },
      isReady: () => s3.listBuckets().then(() => true, () => false),
      stopSignal: "SIGKILL",
    }),
  );
  await daemon.start();

  let buckets = 0;
  return owning(stack, {
    port,
    /** Makes an empty bucket. `server` is its `[servers.NAME]`, and the rest works on it as a partner would. */
    async createBucket() {
      const Bucket = `bucket-${++buckets}`;
      await s3.createBucket({ Bucket });
      return {
        server: { url: `s3://${Bucket}`, endpoint, ...KEYS },
        keepVersions: (Status: "Enabled" | "Suspended" = "Enabled") =>
          s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } }),
        upload: (Key: string, body: string | Uint8Array = "", ContentEncoding?: string) =>
          s3.putObject({ Bucket, Key, Body: Buffer.from(body), ContentEncoding }),
        download: async (Key: string) => (await s3.getObject({ Bucket, Key })).Body!.transformToString(),
        /** The key of each version that is kept under a folder, without the folder's own path. */
        versions: async (folder: string) =>
          ((await s3.listObjectVersions({ Bucket, Prefix: `${folder}/` })).Versions ?? [])
            .map(({ Key }) => Key!.slice(folder.length + 1)),
        /** The keys under a folder, at any depth, without the folder's own path. */
        async list(folder: string): Promise<string[]> {
          const Prefix = `${folder}/`;
          const keys: string[] = [];
          let ContinuationToken;
          do {
            const page = await s3.listObjectsV2({ Bucket, Prefix, ContinuationToken });
            keys.push(...(page.Contents ?? []).map(({ Key }) => Key!.slice(Prefix.length)));
            ContinuationToken = page.NextContinuationToken;
          } while (ContinuationToken);
          return keys.sort();
        },
      };
    },
  });
}
