/**
 * Sends events to a system, several at a time. Those of one subject form a lane and go one after another, so an event
 * that the receiver will not take holds up only the later ones of its order.
 */
import type { StoredEvent } from "../ledger/events.ts";
import type { HeldEvent } from "../ledger/notifiers.ts";

const CONCURRENCY = 8;
/** After this many attempts an event gives way to others, or a few bad ones could use up every attempt. */
const ATTEMPTS_PER_TURN = 5;

export interface Pending extends HeldEvent {
  /** One that was held is read again when its turn comes. */
  event?: StoredEvent;
}

export interface Sent {
  count: number;
  unsent: HeldEvent[];
  error?: unknown;
}

/** Each sender stops at its first failure, so a receiver that is down gets only a few requests. */
export async function sendInLanes(
  pending: Pending[],
  send: (event: Pending) => Promise<void>,
  signal: AbortSignal,
): Promise<Sent> {
  const turnOf = ([first]: Pending[]): number => Math.floor(first.attempts / ATTEMPTS_PER_TURN);
  const lanes = [...Map.groupBy(pending, ({ subject }) => subject).values()].sort((a, b) => turnOf(a) - turnOf(b));
  const queue = lanes.values();
  const unsent = new Set(pending);
  let error: unknown;
  await Promise.all(Array.from({ length: CONCURRENCY }, async () => {
    for (const lane of queue) {
      for (const event of lane) {
        if (signal.aborted) return;
        try {
          await send(event);
          unsent.delete(event);
        } catch (cause) {
          event.attempts++;
          error ??= cause;
          return;
        }
      }
    }
  }));
  return {
    count: pending.length - unsent.size,
    unsent: Array.from(unsent, ({ position, subject, attempts }) => ({ position, subject, attempts })),
    error,
  };
}
