import { type Place, Problems } from "../errors.ts";
import { quote } from "../text.ts";
import { BadValue } from "./bad-value.ts";
import { Decimal } from "./decimal.ts";

export type DecimalMark = "." | ",";

/** Digits on either side of the decimal mark. */
const MAX_DIGITS = 30;

/** Digits with at most one mark, which cannot be a thousands separator. */
const PLAIN = /^\d{1,15}(?:[.,](?:\d\d?|\d{4,15}))?$/;
const WITHIN_LIMIT = new RegExp(String.raw`^-?\d{1,${MAX_DIGITS}}(?:\.\d{1,${MAX_DIGITS}})?$`);
const PARTS = /^([-+]?)([\d.,\s'’]+?)(?:e([-+]?\d{1,3}))?$/i;
/** One separator before three digits: 1,250 or 1.250. */
const EITHER_READING = /^[1-9]\d{0,2}([.,])\d{3}$/;
const DECIMAL_COMMA = /^-?(?:\d+,\d{1,2}|\d{1,3}(?:\.\d{3})+,\d+)$/;
const SHAPES: Record<DecimalMark, RegExp> = {
  ".": /^(\d*|[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:[\s'’]\d{3})+))(?:\.(\d*))?$/,
  ",": /^(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[\s'’]\d{3})+))(?:,(\d*))?$/,
};

export interface NumberOptions {
  decimalMark?: DecimalMark;
  /** What messages call the setting that gives `decimalMark`. */
  setting: string;
}

/** Reads the numbers of one file. Whether `1.250` is plain depends on the file's other numbers, so ask `doubts` last. */
export class NumberReader {
  private marksSeen = { ".": false, ",": false };
  private doubtful = new Problems();

  constructor(private options: NumberOptions) {}

  /** Most numbers are plain, and need neither a closer look nor their place. */
  plain(text: string): Decimal | undefined {
    if (!PLAIN.test(text)) return;
    const mark = text.includes(".") ? "." : text.includes(",") ? "," : undefined;
    if (!mark) return Decimal.of(text);
    if (mark !== (this.options.decimalMark ?? mark)) return;
    this.marksSeen[mark] = true;
    return Decimal.of(mark === "," ? text.replace(",", ".") : text);
  }

  read(text: string, place: Place = {}): Decimal | BadValue {
    const { decimalMark, setting } = this.options;
    if (text === "") return new BadValue("is empty, but needs a number");
    const [, sign, digits, exponent] = text.length <= MAX_DIGITS * 3 && withLeadingSign(text).match(PARTS) || [];
    if (!/\d/.test(digits ?? "")) return new BadValue("is not a number");

    const separator = !decimalMark && !exponent && digits.match(EITHER_READING)?.[1];
    if (separator === ",") return new BadValue(bothReadings(digits, setting));
    if (separator === ".") this.doubtful.add({ ...place, value: text, message: bothReadings(digits, setting) });

    const mark = decimalMark ?? markOf(digits, exponent !== undefined);
    const [shape, whole, fraction] = digits.match(SHAPES[mark]) ?? [];
    if (shape === undefined) {
      return new BadValue(
        `is not a number${decimalMark ? ` with ${quote(mark)} as its decimal mark (${setting})` : ""}`,
      );
    }
    if (!separator && /[.,]/.test(digits)) this.marksSeen[mark] = true;
    const value = Decimal.of(
      `${sign === "-" ? "-" : ""}0${whole.replace(/\D/g, "")}.${fraction || 0}e${exponent ?? 0}`,
    );
    const fits = WITHIN_LIMIT.test(value.toFixed());
    return fits ? value : new BadValue(`has more than ${MAX_DIGITS} digits before or after its decimal mark`);
  }

  /** A column that nobody reads can show the file's decimal mark too. */
  notice(cells: string[]): void {
    if (this.options.decimalMark || this.marksSeen[","]) return;
    if (cells.some((cell) => cell.includes(",") && DECIMAL_COMMA.test(cell))) this.marksSeen[","] = true;
  }

  /** Numbers such as `1.250` that were read with a decimal point, in a file that gives reason to doubt it. */
  doubts(suggestsComma: boolean): Problems {
    const isDoubted = this.marksSeen[","] || (suggestsComma && !this.marksSeen["."]);
    return isDoubted ? this.doubtful : new Problems();
  }
}

/** Accountants write (5.00), and SAP writes 5.00-. */
function withLeadingSign(text: string): string {
  return text.replace("−", "-").replace(/^\((.+)\)$|^(.+)-$/, "-$1$2");
}

function markOf(digits: string, hasExponent: boolean): DecimalMark {
  if (hasExponent) return digits.includes(",") ? "," : ".";
  return SHAPES["."].test(digits) ? "." : ",";
}

function bothReadings(digits: string, setting: string): string {
  const [thousands, decimal] = [digits.replace(/\D/, ""), Decimal.of(digits.replace(",", "."))];
  return `could be ${thousands} or ${decimal}; write it without a thousands separator, or set ${setting} to "." or ","`;
}

/** Whether a cell is digits, with the marks of a number or a date. */
export function isFigures(cell: string): boolean {
  return /^[-+]?\d[\d.,/-]*$/.test(cell);
}
