/** How far each notifier, which is a section of `[notify]`, has got through the outbox. */
import type { Sql } from "../database/database.ts";
import { asJson } from "../database/json.ts";
import type { EventFilter } from "../settings/notify.ts";

/** An event that the notifier has passed, but has not delivered. */
export interface HeldEvent {
  position: string;
  /** What it is about. Events of one subject go in their order. */
  subject: string;
  attempts: number;
}

export interface Progress {
  position: string;
  held: HeldEvent[];
  /** Nothing got through at the latest attempt, so new events wait for `retryAt` too. */
  isDown: boolean;
  /** How many attempts in a row have left something undelivered. */
  failures: number;
  error: string | null;
  failingSince: Date | null;
  retryAt: Date | null;
  lastSentAt: Date | null;
}

/** A notifier that is new starts with the next event, so that adding one does not send it the past. */
export async function registerNotifiers(sql: Sql, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await sql`
    insert into filehub_notifiers (name, position)
    select name, last_position from unnest(${names}::text[]) name, filehub_outbox_state
    where name not in (select name from filehub_notifiers) order by name
    on conflict do nothing`;
}

export async function progressOf(sql: Sql, name: string): Promise<Progress | undefined> {
  const [progress] = await sql<Progress[]>`
    select position, held, is_down as "isDown", failures, error, failing_since as "failingSince",
      retry_at as "retryAt", last_sent_at as "lastSentAt"
    from filehub_notifiers where name = ${name}`;
  return progress;
}

export async function saveProgress(sql: Sql, name: string, progress: Progress): Promise<void> {
  const { position, held, isDown, failures, error, failingSince, retryAt, lastSentAt } = progress;
  await sql`
    update filehub_notifiers
    set position = ${position}, held = ${asJson(sql, held)}, is_down = ${isDown}, failures = ${failures},
      error = ${error}, failing_since = ${failingSince}, retry_at = ${retryAt}, last_sent_at = ${lastSentAt}
    where name = ${name}`;
}

/** Null says that there is none. No pause is set, since another job may have the secret that this one lacks. */
export async function recordSettingsFault(sql: Sql, name: string, error: string | null): Promise<void> {
  await sql`
    update filehub_notifiers set error = ${error}, failing_since = ${error ? new Date() : null}
    where name = ${name} and failures = 0 and error is distinct from ${error}::text`;
}

export async function countUnsent(sql: Sql, { position, held }: Progress, { on, feeds }: EventFilter): Promise<number> {
  const [{ count }] = await sql`
    select coalesce(sum(least(size, last_position - ${position})), 0)::float8 as count from filehub_outbox
    where last_position > ${position} and type = any (${on}::text[]) ${
    feeds ? sql`and feed = any (${feeds}::text[])` : sql``
  }`;
  return count + held.length;
}

/** The latest position, short of the first rejection of a run that may yet add more. None waits longer than minutes. */
export async function lastSettledPosition(sql: Sql, after: string): Promise<string> {
  const [{ position }] = await sql`
    select coalesce(
      (
        select min(last_position) - 1 from filehub_outbox
        where last_position > ${after} and created_at > now() - interval '5 minutes'
          and run_id in (select id from filehub_runs where status = 'running')
      ),
      (select last_position from filehub_outbox_state)
    ) as position`;
  return position;
}
