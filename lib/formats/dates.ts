import { BadValue } from "./bad-value.ts";

export const DATE_ORDERS = ["DMY", "MDY", "YMD"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export interface DateOptions {
  dateOrder?: DateOrder;
  /** What messages call the setting that gives `dateOrder`. */
  setting: string;
}

const MAX_LENGTH = 80;
const FIRST_YEAR = 1900;
const LAST_YEAR = 2199;
const MONTHS = "january february march april may june july august september october november december".split(" ");

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\s+/;
const TIME =
  /(?:t|,?\s+)(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)?(?:\s*[ap]m)?(?:\s*[a-z]{1,4})?(?:\s*[-+]\d\d(?::?\d\d)?)?$/;
const ZONE = /(?<=\d)(?:z|[-+]\d\d:\d\d)$/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:t?[0-2]\d[0-5]\d(?:[0-5]\d)?)?$/;
const NUMERIC = /^(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?$/;
const DAY_THEN_NAME = /^(\d{1,2})(?:st|nd|rd|th)?[-/. ]*([a-z]{3,9})[-/., ]*(\d{4}|\d\d)$/;
const NAME_THEN_DAY = /^([a-z]{3,9})[-/. ]+(\d{1,2})(?:st|nd|rd|th)?[-/, ]+(\d{4}|\d\d)$/;
const YEAR_THEN_NAME = /^(\d{4})[-/ ]([a-z]{3,9})[-/ ](\d{1,2})$/;

/** The day as written, in ISO form. A time and a zone are ignored. */
export function readDate(text: string, options: DateOptions): string | BadValue {
  if (text === "") return new BadValue("is empty, but needs a date");
  if (text.length > MAX_LENGTH) return notADate();
  const day = text.toLowerCase().replace(/\s+/g, " ").replace(WEEKDAY, "").replace(TIME, "").replace(ZONE, "");
  let parts: RegExpMatchArray | null;
  if ((parts = day.match(NUMERIC))) return readNumeric([parts[1], parts[3], parts[4]], parts[2], options);
  if ((parts = day.match(COMPACT))) return isoDate(parts[1], parts[2], parts[3]) ?? impossible();
  if ((parts = day.match(DAY_THEN_NAME))) {
    // 26-Jun-23 begins with its day, as spreadsheets write it, unless the year is said to come first.
    const isYearFirst = options.dateOrder === "YMD" && /^\d\d[-/. ]*[a-z]{3,}\W*\d\d$/.test(day);
    return isYearFirst ? readNamed(parts[1], parts[2], parts[3]) : readNamed(parts[3], parts[2], parts[1]);
  }
  if ((parts = day.match(NAME_THEN_DAY))) return readNamed(parts[3], parts[1], parts[2]);
  if ((parts = day.match(YEAR_THEN_NAME))) return readNamed(parts[1], parts[2], parts[3]);
  if (/^\d{5}([.,]\d+)?$/.test(day)) {
    return new BadValue("looks like a spreadsheet's day number; format the column as a date, and save again");
  }
  return notADate();
}

function readNumeric(parts: string[], separator: string, { dateOrder, setting }: DateOptions): string | BadValue {
  const read = (order: DateOrder): string | undefined =>
    isoDate(parts[order.indexOf("Y")], parts[order.indexOf("M")], parts[order.indexOf("D")]);
  if (parts[0].length === 4) return read("YMD") ?? impossible();
  const readings = [...new Set(DATE_ORDERS.flatMap((order) => read(order) ?? []))];
  if (readings.length === 0) return impossible();
  if (dateOrder) return read(dateOrder) ?? new BadValue(`is not a date in the order ${dateOrder} (${setting})`);
  // Dots put the day first. To accept 06.23.2026 would be to misread the 06.07.2026 beside it.
  const reading = separator === "." ? read("DMY") : readings.length === 1 && readings[0];
  const doubt = readings.length === 1 ? "has dots, but not the day first" : `could be ${readings.join(" or ")}`;
  return reading || new BadValue(`${doubt}; write it as YYYY-MM-DD, or set ${setting} to "DMY" or "MDY"`);
}

function readNamed(year: string, name: string, day: string): string | BadValue {
  const month = MONTHS.findIndex((month) => month.startsWith(name)) + 1;
  return month === 0 ? notADate() : isoDate(year, String(month), day) ?? impossible();
}

function isoDate(yearText: string, month: string, day: string): string | undefined {
  const year = Number(yearText.length === 2 ? `20${yearText}` : yearText);
  if (year < FIRST_YEAR || year > LAST_YEAR) return undefined;
  const date = new Date(Date.UTC(year, Number(month) - 1, Number(day)));
  if (date.getUTCMonth() !== Number(month) - 1 || date.getUTCDate() !== Number(day)) return undefined;
  return `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
}

function impossible(): BadValue {
  return new BadValue(`is not a day in the calendar between ${FIRST_YEAR} and ${LAST_YEAR}`);
}

function notADate(): BadValue {
  return new BadValue("is not a date; write it as YYYY-MM-DD");
}
