import { Rejection } from "../errors.ts";
import { type Interchange, toAnswer } from "../formats/edi/answers.ts";
import { readEnvelopes } from "../formats/edi/envelope.ts";
import { recordOwed } from "../ledger/acknowledgements.ts";
import type { Run } from "../ledger/run.ts";
import type { Feed } from "../settings/feed.ts";
import type { Handler, IncomingFile } from "./job.ts";

/** Notes what each file's acknowledgement must quote before `handler` decides on it, so that no crash can lose that. */
export function acknowledging(handler: Handler, { database }: Run, { encoding }: Feed): Handler {
  async function note(files: IncomingFile[]): Promise<void> {
    const owed = [];
    for (const file of files) {
      const found: (Interchange | undefined)[][] = [];
      await file.eachDocument(async ({ content }) =>
        void found.push((await readEnvelopes(content, encoding)).map(toAnswer))
      )
        // The handler meets the same fault, and rejects the file for it.
        .catch((error) => error instanceof Rejection ? undefined : Promise.reject(error));
      const interchanges = found.flat().filter((interchange) => interchange !== undefined);
      const holdsOnlyAnswers = interchanges.length === 0 && found.flat().length > 0;
      owed.push({ id: file.id, interchanges, isOwed: !holdsOnlyAnswers });
    }
    await recordOwed(database.sql, owed);
  }

  const { deliverTogether } = handler;
  return {
    ...handler,
    deliver: async (file) => (await note([file]), handler.deliver(file)),
    deliverTogether: deliverTogether && (async (files) => (await note(files), deliverTogether(files))),
  };
}
