/** How messages, the page and the mail write values for people. */

const MAX_QUOTED_LENGTH = 80;

/** Partners' text, made short and printable for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** "1 line", "2 lines". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function printable(text: string): string {
  return text.toWellFormed().replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

export function today(timezone: string): string {
  return Temporal.Now.plainDateISO(timezone).toString();
}

/** "2026-06-23 18:00" */
export function localTime(time: Date, timezone: string): string {
  const local = time.toTemporalInstant().toZonedDateTimeISO(timezone).toPlainDateTime();
  return local.toString({ smallestUnit: "minute" }).replace("T", " ");
}

/** Works on the digits, so that no amount is rounded. */
export function grouped(number: string | number): string {
  return String(number).replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));
}

export function money(amount: string, currency: string): string {
  return `${grouped(amount)} ${currency}`;
}

/** One line of at most `length` characters. */
export function clipped(text: string, length: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

/** The last line of a list that was cut short, if it was. */
export function andMore(total: number, shown: number, where = ""): string[] {
  return total > shown ? [`… and ${grouped(total - shown)} more${where && ` ${where}`}`] : [];
}

/** Lines of aligned columns, for a terminal or a plain-text mail. */
export function columns(rows: string[][], { alignLastRight = false } = {}): string[] {
  const widths = rows[0].map((_, index) => Math.max(...rows.map((row) => row[index].length)));
  const pad = (cell: string, index: number): string =>
    alignLastRight && index === widths.length - 1 ? cell.padStart(widths[index]) : cell.padEnd(widths[index]);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

/** A copy to keep. A piece of a long text would keep all of that text in memory. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}
