const TOTALS_LABEL = /^(?:(?:sub|grand|order)[- ]?)?(?:totals?|sum|summe|gesamt(?:summe)?|totaal|totale)\s*:?$/i;
const NINE = "9".charCodeAt(0);

/** Whether a cell that should hold a code says "Total" instead. */
export function isTotalsLabel(cell: string): boolean {
  // Every cell of a file is asked, and most end in a digit.
  return cell.charCodeAt(cell.length - 1) > NINE && TOTALS_LABEL.test(cell);
}
