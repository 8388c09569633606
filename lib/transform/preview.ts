import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Upload } from "../pipeline/job.ts";
import { withPartFormat } from "../settings/posting.ts";
import type { Settings } from "../settings/settings.ts";
import type { TransformFeed } from "../settings/transform.ts";
import { FileParts } from "./file-parts.ts";
import { openPartMaker } from "./part-maker.ts";
import type { Method } from "./parts.ts";
import { partName } from "./post/receiver.ts";

export interface TransformPreview extends Method {
  records: number;
  parts: number;
  report?: string;
  /** The start of what xsl:message said. */
  messages?: string;
}

const MAX_MESSAGES_LENGTH = 2000;

/** Does all that the job would do to a local file, short of delivering it. With `out`, the parts are written there. */
export async function previewTransform(
  settings: Settings,
  feed: TransformFeed,
  upload: Upload,
  out?: string,
): Promise<TransformPreview> {
  const partFeed = withPartFormat(settings, feed);
  using maker = await openPartMaker(settings, partFeed, new AbortController().signal);
  let messages: string | undefined;
  const message = (text: string) => messages = (messages ? `${messages}\n${text}` : text).slice(0, MAX_MESSAGES_LENGTH);
  const parts = await FileParts.of(upload, maker, { begin() {}, advance() {}, message });
  if (out) await writeParts(parts, out, basename(upload.name), partFeed.json ? "json" : "xml");
  const { records, count, documents, reports } = parts;
  const { method } = documents.find(({ method }) => method.obstacle) ?? documents[0];
  const report = reports.join("\n");
  return { ...method, records, parts: count, ...(report && { report }), ...(messages && { messages }) };
}

async function writeParts(parts: FileParts, folder: string, fileName: string, extension: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const number of parts.numbers) {
    const name = partName({ fileName, seed: "", number, of: parts.count }, extension);
    await writeFile(join(folder, name), parts.read(number));
  }
}
