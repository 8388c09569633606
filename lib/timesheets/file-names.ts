/** What a timesheet's name says of it: its date, and whether it is a later version of another. */
import { basename } from "node:path/posix";
import { addDays, covers, daysBetween, daysOf, type Period, WEEK } from "./days.ts";

const RECENT_DAYS = 45;
const CORRECTION =
  /(?<![a-z])(correct(ed|ions?)?|fix(ed)?|amended|revis(ed|ion)|reissued|korrektur|korrigiert)(?![a-z])\d?/gi;
/** These may mark a new file too, so they count only beside the same date. */
const VERSION = /(?<![a-z])(v\d\d?|rev\d?|new|final|copy|updated?|resen[dt])(?![a-z])|\(\d\)/gi;

/** The digits by which the name gives a day of the period. */
export function dateIn(fileName: string, period: Period): string | undefined {
  const digits = digitsOf(fileName);
  if (digits.length < 6) return undefined;
  return daysOf(period).flatMap((date) => {
    const [year, month, day] = date.split("-");
    return [year, year.slice(2)].flatMap((year) => [year + month + day, day + month + year, month + day + year]);
  }).filter((form) => digits.includes(form)).sort((a, b) => b.length - a.length)[0];
}

/** A name with a date near its period stands for one report, while `export.csv` may be the name of every day's. */
export function dateNear(fileName: string, { first, last }: Period): string | undefined {
  return dateIn(fileName, { first: addDays(first, -WEEK), last: addDays(last, WEEK) });
}

export function digitsOf(fileName: string): string {
  return basename(fileName).replace(/\D/g, "");
}

/** A word that all of a vendor's names have says nothing, so it must be one that `earlier` lacks. */
export function isCalledCorrection(fileName: string, earlier = ""): boolean {
  return hasNewMark(CORRECTION, fileName, earlier);
}

export function isCalledVersion(fileName: string, earlier: string): boolean {
  return hasNewMark(VERSION, fileName, earlier) || isCalledCorrection(fileName, earlier);
}

/** The recent date in the name, if the file covers that very day in an earlier year, as happens each January. */
export function dateInOtherYear(fileName: string, period: Period, today: string): string | undefined {
  const [, year, month, day] = basename(fileName).match(/(?<!\d)(20\d\d)\D?([01]\d)\D?([0-3]\d)/) ?? [];
  const date = `${year}-${month}-${day}`;
  if (!(Math.abs(daysBetween(date, today)) <= RECENT_DAYS) || date <= period.last) return undefined;
  return [period.first, period.last].some((end) => covers(period, end.slice(0, 4) + date.slice(4))) ? date : undefined;
}

function hasNewMark(marks: RegExp, fileName: string, earlier: string): boolean {
  const marksOf = (name: string): string[] => basename(name).toLowerCase().match(marks) ?? [];
  return marksOf(fileName).some((mark) => !marksOf(earlier).includes(mark));
}
