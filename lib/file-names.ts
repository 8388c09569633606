/** Leaves room, within a file system's 255 bytes, for a number and an extension. */
const MAX_STEM_LENGTH = 50;

/** A partner's file name, without its extension, as the start of a name of ours: short, visible and with no folder. */
export function safeStem(stem: string): string {
  return stem.slice(0, MAX_STEM_LENGTH).replace(/^\.|[^\p{L}\p{N}._-]/gu, "_");
}
