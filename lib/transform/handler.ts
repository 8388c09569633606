import { counted } from "../text.ts";
import { recordDelivered } from "../ledger/deliveries.ts";
import type { Handler } from "../pipeline/job.ts";
import type { Run } from "../ledger/run.ts";
import { openDestination } from "./destination.ts";
import { forgetReceipts } from "./part-ledger.ts";
import { openPartMaker } from "./part-maker.ts";
import { Progress } from "./progress.ts";
import { sendParts } from "./send-parts.ts";
import type { TransformFeed } from "../settings/transform.ts";
import { contentOf } from "../pipeline/one-document.ts";

const ALL_DROPPED = "The file has records, but the stylesheet made none of them. Has their namespace changed?";

export async function transformAndPost(run: Run, feed: TransformFeed): Promise<Handler> {
  const { settings, signal, database: { sql } } = run;
  const destination = openDestination(settings, feed.name, signal);
  const maker = await openPartMaker(settings, feed, signal);
  return {
    async deliver(file) {
      using progress = new Progress({ feed: feed.name, file: file.name });
      // Every part is on disk before the first is sent, so a fault in the file's last byte delivers nothing.
      const { spool, method } = await maker.make(await contentOf(file), await file.workFolder(), progress);
      await sendParts({ sql, feed, file, spool, destination, progress, signal });
      const summary = `${counted(spool.records, "record")} in ${counted(spool.parts, "part")}`;
      // Batches are used only where the input has records.
      const report = method.mode === "batches" && spool.records === 0 ? ALL_DROPPED : undefined;
      await sql.begin(async (transaction) => {
        await recordDelivered(transaction, [{ file, summary, report }]);
        await forgetReceipts(transaction, file);
      });
    },

    [Symbol.asyncDispose]: () => Promise.resolve(maker[Symbol.dispose]()),
  };
}
