/** Codes, such as order numbers and SKUs, and what a spreadsheet does to them when it takes them for numbers or dates. */
import { BadValue } from "./bad-value.ts";

const MAX_CODE_LENGTH = 200;
/** `4E12` may be a real code, since no spreadsheet writes a number so. */
const EXPONENT = /^(?:\d[.,]\d+e|\d{1,3}[.,]\d+e[+-]|\d{1,3}e\+)\d+$/i;
/** `#REF!` and its like in any language, `#N/A` in the commonest, a column that was too narrow, and LibreOffice's. */
const ERROR_VALUE = /^(?:#[¡¿]?[\p{Lu}_/0]{3,12}[!?]|#(?:N\/[ABD]|NV|N\/V)|#{3,}|Err:\d{3})$/u;
const MONTH = "(?:jan|feb|mar|mrz|apr|ma[iy]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])";
const LIKE_A_DATE = new RegExp(
  String.raw`^(?:\d\d?(?:-|\. )${MONTH}(?:-\d\d)?|${MONTH}[- ]\d\d|\d\d?([/.])\d\d?\1(?:19|20)\d\d)$`,
  "i",
);

/** `what` is for a message: "a product code". */
export function readCode(text: string, what: string): string | BadValue {
  if (text === "") return new BadValue(`is empty, but needs ${what}`);
  if (/\p{Cc}/u.test(text)) return new BadValue("holds a line break or a control character");
  if (ERROR_VALUE.test(text)) return new BadValue(`is not ${what}, but a spreadsheet's error; correct that cell`);
  if (!EXPONENT.test(text)) return withinLength(text, MAX_CODE_LENGTH);
  return new BadValue(
    `is not ${what}: a spreadsheet has cut its digits; format the column as text, and export the file again`,
  );
}

/** Typed into a spreadsheet, the code 3-1 becomes 01-Mar. */
export function looksLikeDate(code: string): boolean {
  return LIKE_A_DATE.test(code);
}

export function withinLength(text: string, limit: number): string | BadValue {
  return text.length <= limit ? text : new BadValue(`is longer than the limit of ${limit} characters`);
}
