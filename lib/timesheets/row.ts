import { createHash } from "node:crypto";
// @ts-types="@types/big.js"
import Big from "big.js";

export const MAX_DAILY_HOURS = 24;

/** A valid row. `date` is ISO, and `hours` is a decimal with no needless zeros, so that equal hours are equal text. */
export interface Row {
  contractor: string;
  date: string;
  hours: string;
  site: string;
}

export function dayKey({ contractor, date }: Pick<Row, "contractor" | "date">): string {
  return `${date} ${contractor}`;
}

/**
 * What makes two rows the same work. A site that was retyped, or that a spreadsheet turned from 0042 into 42, must not be
 * paid as a second site.
 */
export function rowKey({ contractor, date, site }: Omit<Row, "hours">): string {
  const words = site.normalize().toUpperCase().match(/\d+|[^\d\s_-]/g) ?? [];
  return JSON.stringify([contractor, date, words.map((word) => word.replace(/^0+\B/, "")).join(" ")]);
}

/** The same for a row in whichever file it comes. */
export function rowId({ contractor, date, site }: Row): string {
  const identity = JSON.stringify([contractor, date, site.normalize().toUpperCase()]);
  return createHash("sha256").update(identity).digest("hex").slice(0, 32);
}

/** The hours go in as they were read, since a detour through a float could change their digits. */
export function rowJson({ contractor, date, hours, site }: Row): string {
  const [id, code] = [JSON.stringify(contractor), JSON.stringify(site)];
  return `{"contractor_id":${id},"date":"${date}","hours_worked":${hours},"site_code":${code}}`;
}

/** The total of one day's rows, if it is more than a day has. Hours that are unread or negative take nothing off. */
export function excessiveTotal(rows: Row[]): string | undefined {
  const total = rows.reduce((sum, { hours }) => /^\d/.test(hours) ? sum.plus(hours) : sum, new Big(0));
  return total.gt(MAX_DAILY_HOURS) ? total.toFixed() : undefined;
}
