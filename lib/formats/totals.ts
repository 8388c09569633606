const TOTALS_LABEL = /^(?:(?:sub|grand|order)[- ]?)?(?:totals?|sum|summe|gesamt(?:summe)?|totaal|totale)\s*:?$/i;

/** Whether a cell that should hold a code says "Total" instead. */
export function isTotalsLabel(cell: string): boolean {
  return TOTALS_LABEL.test(cell);
}
