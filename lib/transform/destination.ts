import { join } from "node:path";
import { checkWritable, writeDurably } from "../durable.ts";
import type { Settings } from "../settings/settings.ts";
import { transformDestination } from "../settings/transform.ts";
import { webService } from "./web-service.ts";

const MAX_STEM_LENGTH = 50;

export interface Part {
  fileName: string;
  /** The same for all the parts of one upload, and different for the next upload under that name. */
  upload: string;
  number: number;
  of: number;
  key: string;
  body: Uint8Array<ArrayBuffer>;
}

export interface Destination {
  concurrency: number;
  /** Resolves once the part is acknowledged. Throws a `Rejection` if the destination blames its content. */
  send(part: Part): Promise<void>;
  /** Delivers nothing, and describes what it found. */
  check(): Promise<string>;
}

export function openDestination(settings: Settings, feedName: string, signal: AbortSignal): Destination {
  const destination = settings.read(transformDestination, "transform", feedName, "deliver");
  return "folder" in destination ? folder(settings.resolve(destination.folder)) : webService(destination, signal);
}

function folder(path: string): Destination {
  return {
    concurrency: 1,
    send: (part) => writeDurably(join(path, fileNameOf(part)), part.body),
    check: () => checkWritable(path),
  };
}

/** "export-3fa9c2d1-007.xml", which sorts in the order of the parts. */
function fileNameOf({ fileName, upload, number, of }: Part): string {
  const stem = fileName.replace(/(\.xml)?(\.gz)?$/i, "").slice(0, MAX_STEM_LENGTH).replace(
    /^\.|[^\p{L}\p{N}._-]/gu,
    "_",
  );
  return `${stem}-${upload.slice(0, 8)}-${String(number).padStart(String(of).length, "0")}.xml`;
}
