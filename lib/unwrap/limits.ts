import { Rejection } from "../errors.ts";
import type { WrapperKeys } from "./wrapper.ts";

export const MAX_DEPTH = 4;
export const MAX_DOCUMENTS = 10_000;

export function tooLarge({ max_file_bytes }: WrapperKeys): Rejection {
  return new Rejection(`The file is larger than the limit of ${max_file_bytes} bytes (max_file_bytes)`);
}

export function unpackedTooLarge({ max_file_bytes }: WrapperKeys): Rejection {
  return new Rejection(`Unpacked, the file is over ${max_file_bytes} bytes (max_file_bytes)`);
}

export function tooManyDocuments(): Rejection {
  return new Rejection(`The file holds more than ${MAX_DOCUMENTS} files`);
}
