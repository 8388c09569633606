import type { Sql } from "../database/database.ts";
import { countUnsent, type HeldEvent, progressOf } from "../ledger/notifiers.ts";
import { notifier } from "../settings/notify.ts";
import type { Settings } from "../settings/settings.ts";

export interface NotifierStatus {
  name: string;
  state: "ok" | "failing";
  unsent: number;
  lastSentAt: Date | null;
  error: string | null;
  failingSince: Date | null;
  retryAt: Date | null;
  /** The events that are held back while the receiver takes others: their orders or feeds, and the last position. */
  refused: { count: number; subjects: string[]; upTo: string } | null;
}

/** How each section of `[notify]` is doing. It reads none of their secrets. */
export function notifierStatuses(sql: Sql, settings: Settings): Promise<NotifierStatus[]> {
  return Promise.all(
    settings.notifierNames().map(async (name) => {
      const progress = await progressOf(sql, name);
      const { lastSentAt = null, error = null, failingSince = null, retryAt = null } = progress ?? {};
      const unsent = progress ? await countUnsent(sql, progress, settings.read(notifier, "notify", name)) : 0;
      const refused = progress && !progress.isDown && progress.held.length > 0 ? describe(progress.held) : null;
      return { name, state: error ? "failing" : "ok", unsent, lastSentAt, error, failingSince, retryAt, refused };
    }),
  );
}

function describe(held: HeldEvent[]): NotifierStatus["refused"] {
  return {
    count: held.length,
    subjects: Array.from(new Set(held.map(({ subject }) => subject)), (subject) => JSON.parse(subject).join(" ")),
    upTo: String(Math.max(...held.map(({ position }) => +position))),
  };
}
