import { basename, resolve } from "node:path";
import type { Feed } from "../settings/feed.ts";
import type { Settings } from "../settings/settings.ts";
import { workFolder } from "../work-folder.ts";
import type { Upload } from "./job.ts";

/** A file on this machine, taken as if it had come to the feed under `name`. */
export function localUpload(path: string, _feed: Feed, _settings: Settings, name: string = basename(path)): Upload {
  return {
    name,
    eachDocument: (read) => read({ name, content: { path: resolve(path) } }),
    workFolder: () => Deno.makeTempDir({ dir: workFolder() }),
  };
}
