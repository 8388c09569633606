/** The job's steps. Its script loads them only when it has a file, so that an empty poll stays quick. */
export { FileParts } from "./file-parts.ts";
export { openPartMaker } from "./part-maker.ts";
export { beginPosting, finishPosting, skipFile } from "./post/posting.ts";
export { Receiver } from "./post/receiver.ts";
export { sendParts } from "./post/send.ts";
export { previewTransform } from "./preview.ts";
export { Progress } from "./progress.ts";
export { routeOf } from "./post/ledger.ts";
