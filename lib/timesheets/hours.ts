/** Hours are added up exactly, as seconds, and rounded only to be published. */
import { BadValue } from "../formats/bad-value.ts";
import { Decimal } from "../formats/decimal.ts";

export const MAX_DAILY_HOURS = 24;
const SECONDS_PER_HOUR = 3600;
const PLACES = 4;
const HOURS_AND_MINUTES = /^(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?$/;

export interface Duration {
  seconds: Decimal;
  hours: string;
}

export function durationOf(seconds: Decimal): Duration {
  return { seconds, hours: seconds.div(SECONDS_PER_HOUR, PLACES).toFixed() };
}

/** The seconds in `h:mm`, in `h:mm:ss`, or in a number of `unit` seconds. */
export function readSeconds(
  text: string,
  readNumber: (text: string) => Decimal | BadValue,
  unit: number = SECONDS_PER_HOUR,
): Decimal | BadValue {
  if (!text.includes(":")) {
    const number = readNumber(text);
    return number instanceof BadValue ? number : number.times(unit);
  }
  const [, hours, minutes, seconds = 0] = text.match(HOURS_AND_MINUTES) ?? [];
  if (!hours) return new BadValue("is not a length of time such as 7:30 or 7:30:00");
  return Decimal.of(seconds).plus(Number(hours) * SECONDS_PER_HOUR + Number(minutes) * 60);
}

export function secondsIn(hours: string): Decimal {
  return Decimal.of(hours).times(SECONDS_PER_HOUR);
}

export function sumOf(seconds: Decimal[]): Duration {
  return durationOf(seconds.reduce((sum, part) => sum.plus(part), Decimal.ZERO));
}

export function fitsInDay({ seconds }: Duration): boolean {
  return !seconds.isNegative && !seconds.gt(MAX_DAILY_HOURS * SECONDS_PER_HOUR);
}

/** The ledger may hold hours with more decimals, from before they were rounded. */
export function isSameHours(published: string, hours: string): boolean {
  return published === hours || Decimal.of(published).round(PLACES).eq(hours);
}
