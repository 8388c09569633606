/** What an operator is asked when it cannot be told which records to post. Nothing is posted until there is an answer. */
import type { ClaimedFile } from "../../ledger/deliveries.ts";
import type { TransformFeed } from "../../settings/transform.ts";
import type { PostingRow } from "./ledger.ts";
import { keyOf, type Part, type Receiver } from "./receiver.ts";

export function cannotResume(feed: TransformFeed, file: ClaimedFile, { fileName, fileSha256 }: PostingRow): Error {
  const cause = fileSha256 === file.sha256
    ? "the stylesheet, the settings or the engine has changed, or the stylesheet writes the time or generate-id()"
    : "the file has changed, and it is not known which of its records were in them";
  return new Error(
    `An earlier run sent some parts of ${fileName ?? "a file"}, and they would now come out differently: ` +
      `${cause}. Undo the change to resume. To start over and send every record again, add ` +
      `start_over = ${file.id} to [transform.${feed.name}].`,
  );
}

export function mayBeUnrelated(feed: TransformFeed, file: ClaimedFile, { fileName, arrivalId }: PostingRow): Error {
  const earlier = `${fileName ?? "an earlier file"} (file ${arrivalId})`;
  return new Error(
    `Nothing was posted. This file has records that were delivered from ${earlier} before that stopped, and it may be ` +
      `its correction or a new file. To leave those records out, add resume = ${file.id} to [transform.${feed.name}]. ` +
      `To post the whole file, add start_over = ${file.id}.`,
  );
}

/** A file keeps its id until it is delivered, though a URL gives other content each time. */
export function answerUsedUp(feed: TransformFeed, file: ClaimedFile): Error {
  return new Error(
    "Nothing was posted. This file has changed since the answer in resume or start_over, and part of it was delivered " +
      `before that. Run \`filehub reject --feed ${feed.name} ${file.name}\` and then \`filehub retry\`, and it asks afresh.`,
  );
}

export function didItArrive(feed: TransformFeed, receiver: Receiver, part: Part, obstacle: string): Error {
  const line = (word: string): string => `lost_receipts = { ${shortKey(part)} = "${word}" }`;
  return new Error(
    `Part ${part.number} of ${part.fileName} was sent earlier and got no answer, so it may have arrived. ${obstacle}. ` +
      `To go on without an answer, find out whether the receiver has ${receiver.labelOf(part)}. If it has, add ` +
      `${line("delivered")} to [transform.${feed.name}], and otherwise ${line("dropped")}.`,
  );
}

/** What the operator has said to `didItArrive`. The part's key is then not used again, so an answer counts once. */
export function answerOn(feed: TransformFeed, part: Part): boolean | undefined {
  const word = feed.lost_receipts[shortKey(part)] ?? feed.lost_receipts[keyOf(part)];
  return word && word === "delivered";
}

function shortKey(part: Part): string {
  return keyOf(part).slice(0, 8);
}
