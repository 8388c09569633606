import { basename, dirname, join } from "node:path";

/** Writes a file under a temporary name and renames it, so that it appears whole, and survives a power cut. */
export async function writeDurably(path: string, data: Uint8Array | ReadableStream<Uint8Array>): Promise<void> {
  // The temporary name is always the same, so that the attempt after a kill takes over what that left.
  const temporary = join(dirname(path), `.${basename(path)}.part`);
  await Deno.mkdir(dirname(path), { recursive: true });
  await Deno.writeFile(temporary, data);
  await syncToDisk(temporary);
  await Deno.rename(temporary, path);
  await syncToDisk(dirname(path));
}

/** Makes the folder if it is missing, and throws unless a file can be written there. */
export async function checkWritable(folder: string): Promise<string> {
  await Deno.mkdir(folder, { recursive: true });
  await Deno.remove(await Deno.makeTempFile({ dir: folder, prefix: "." }));
  return `${folder} is writable`;
}

/** Works on a file or a folder. */
export async function syncToDisk(path: string): Promise<void> {
  using file = await Deno.open(path);
  await file.sync();
}
