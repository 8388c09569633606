/** Arithmetic on ISO dates, which sort as text. */

const DAY_MS = 86_400_000;
export const WEEK = 7;

/** Both ends are included. */
export interface Period {
  first: string;
  last: string;
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

export function daysBetween(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS;
}

export function covers({ first, last }: Period, date: string): boolean {
  return first <= date && date <= last;
}

export function daysOf({ first, last }: Period): string[] {
  return Array.from({ length: daysBetween(first, last) + 1 }, (_, days) => addDays(first, days));
}
