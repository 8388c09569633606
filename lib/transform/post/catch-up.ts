/** Before a file continues a posting, each of that posting's unanswered parts gets an answer. */
import { type Candidate, countShared, isUnchanged } from "./candidate.ts";
import { Pool, without } from "./fingerprints.ts";
import type { PostingRow } from "./ledger.ts";
import { dropUnanswered, receiptsOf, recordsIn, unansweredOf } from "./receipts.ts";
import { type Sender, settle } from "./unanswered.ts";

export async function catchUp(
  { sql, feed, receiver }: Pick<Sender, "sql" | "feed" | "receiver">,
  posting: PostingRow,
  candidate: Candidate,
): Promise<void> {
  const { id: postingId, seed, fileName, parts: of } = posting;
  const sender = { sql, feed, receiver, postingId, seed, of, fileName: fileName ?? candidate.file.name };
  const [receipts, unanswered] = await Promise.all([receiptsOf(sql, postingId), unansweredOf(sql, postingId)]);
  const changed = unanswered.filter((lost) => !isUnchanged(lost, candidate.parts));
  const shared = await countShared(changed, ({ fingerprints }) => new Pool([fingerprints!]), candidate);
  for (const lost of unanswered) {
    if (!shared.has(lost)) {
      const whole = candidate.parts.read(lost.part);
      const leftOut = receipts.find(({ part }) => part === lost.part)?.fingerprints;
      await settle(sender, lost, lost.body ?? (leftOut ? without(whole, leftOut, candidate.layout) : whole));
    } else if (shared.get(lost) === 0) {
      await dropUnanswered(sql, postingId, lost);
    } else {
      // What a partner has corrected must not go out in its old form. What a URL gave was right at the time.
      const isStillRight = candidate.isFromUrl || shared.get(lost) === recordsIn([lost]);
      await settle(sender, lost, isStillRight ? lost.body : undefined);
    }
  }
}
