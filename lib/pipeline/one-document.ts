import type { Content } from "../formats/content.ts";
import type { Upload } from "./job.ts";

/** For a job that cannot yet read several documents, or one that is still arriving. */
export async function contentOf(upload: Upload): Promise<Content> {
  const contents: Content[] = [];
  await upload.eachDocument(({ content }) => Promise.resolve(void contents.push(content)));
  if (contents.length !== 1) throw new Error("This job reads one document from each file");
  return contents[0];
}
