/** What an operator can do about a notifier that fails. Each gives false, and does nothing, while events are being sent. */
import type { Database } from "../database/database.ts";
import { type Progress, progressOf, saveProgress } from "../ledger/notifiers.ts";
import { HEALTHY } from "./rounds.ts";

export function endPause(database: Database, name: string): Promise<boolean> {
  return change(database, name, (progress) => ({ ...progress, retryAt: progress.retryAt && new Date() }));
}

/** `upTo` is the last position that the operator saw, so that no event which was held since is dropped. */
export function dropHeld(database: Database, name: string, upTo: string): Promise<boolean> {
  return change(database, name, (progress) => {
    const held = progress.held.filter(({ position }) => +position > +upTo);
    return { ...progress, held, ...(held.length === 0 && progress.held.length > 0 && HEALTHY) };
  });
}

async function change(database: Database, name: string, changed: (progress: Progress) => Progress): Promise<boolean> {
  await using lock = await database.tryLock(`notify ${name}`);
  if (!lock) return false;
  const progress = await progressOf(database.sql, name);
  if (progress) await saveProgress(database.sql, name, changed(progress));
  return true;
}
