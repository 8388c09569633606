import { BadValue } from "./bad-value.ts";
import { Decimal } from "./decimal.ts";

export const SECONDS_PER_HOUR = 3600;
const HOURS_AND_MINUTES = /^(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?$/;

/** The seconds in `h:mm` or `h:mm:ss`. */
export function readDuration(text: string): Decimal | BadValue {
  const [, hours, minutes, seconds = 0] = text.match(HOURS_AND_MINUTES) ?? [];
  if (!hours) return new BadValue("is not a length of time such as 7:30 or 7:30:00");
  return Decimal.of(seconds).plus(Number(hours) * SECONDS_PER_HOUR + Number(minutes) * 60);
}
