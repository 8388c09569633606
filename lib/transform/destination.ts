import { folderDestination } from "../destinations/folder.ts";
import { HttpDestination, Refusal } from "../destinations/http.ts";
import { Rejection } from "../errors.ts";
import { safeStem } from "../file-names.ts";
import { transformDestination } from "../settings/posting.ts";
import type { Settings } from "../settings/settings.ts";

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
  const isFolder = "folder" in destination;
  const target = isFolder
    ? folderDestination(settings.resolve(destination.folder))
    : new HttpDestination(destination, settings, signal);
  return {
    concurrency: isFolder ? 1 : destination.concurrency,
    check: () => target.check(),
    send: (part) =>
      target.send({
        ...part,
        name: fileNameOf(part),
        headers: {
          "Content-Type": "application/xml; charset=utf-8",
          "X-Filehub-File": encodeURIComponent(part.fileName.toWellFormed()),
          "X-Filehub-Part": `${part.number}/${part.of}`,
        },
      }).catch((error) => Promise.reject(error instanceof Refusal ? new Rejection(error.message) : error)),
  };
}

/** "export-3fa9c2d1-007.xml", which sorts in the order of the parts. */
function fileNameOf({ fileName, upload, number, of }: Part): string {
  const stem = safeStem(fileName.replace(/(\.xml)?(\.gz)?$/i, ""));
  return `${stem}-${upload.slice(0, 8)}-${String(number).padStart(String(of).length, "0")}.xml`;
}
