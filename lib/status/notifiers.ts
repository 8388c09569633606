import type { Sql } from "../database/database.ts";
import { countUnsent, progressOf } from "../ledger/notifiers.ts";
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
}

/** How each section of `[notify]` is doing. It reads none of their secrets. */
export function notifierStatuses(sql: Sql, settings: Settings): Promise<NotifierStatus[]> {
  return Promise.all(
    settings.notifierNames().map(async (name) => {
      const progress = await progressOf(sql, name);
      const { lastSentAt = null, error = null, failingSince = null, retryAt = null } = progress ?? {};
      const unsent = progress ? await countUnsent(sql, progress, settings.read(notifier, "notify", name)) : 0;
      return { name, state: error ? "failing" : "ok", unsent, lastSentAt, error, failingSince, retryAt };
    }),
  );
}
