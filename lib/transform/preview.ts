import type { Settings } from "../settings/settings.ts";
import { workFolder } from "../work-folder.ts";
import { openPartMaker } from "./part-maker.ts";
import type { Method } from "./task.ts";
import type { TransformFeed } from "../settings/transform.ts";
import { contentOf } from "../pipeline/one-document.ts";
import type { Upload } from "../pipeline/job.ts";

export interface TransformPreview extends Method {
  records: number;
  parts: number;
  /** The start of what xsl:message said. */
  messages?: string;
}

const MAX_MESSAGES_LENGTH = 2000;

/** Does all that the job would do to a local file, short of delivering it. */
export async function previewTransform(
  settings: Settings,
  feed: TransformFeed,
  upload: Upload,
): Promise<TransformPreview> {
  using maker = await openPartMaker(settings, feed, new AbortController().signal);
  const folder = await Deno.makeTempDir({ dir: workFolder() });
  let messages: string | undefined;
  const message = (text: string) => messages = (messages ? `${messages}\n${text}` : text).slice(0, MAX_MESSAGES_LENGTH);
  try {
    const { spool, method } = await maker.make(await contentOf(upload), folder, {
      begin() {},
      advance() {},
      message,
    });
    return { ...method, records: spool.records, parts: spool.parts, ...(messages && { messages }) };
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}
