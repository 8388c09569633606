type Value = string | number | boolean | null | undefined;

/**
 * The text of an array. The client's own takes a fifth of a large file's time, while JSON is quick and differs only in
 * its brackets and some escapes. An array of nothing but nulls is sent empty, since `unnest` fills up a short one.
 */
export function array(values: Value[]): string {
  if (values.every((value) => value === null || value === undefined)) return "{}";
  const items = JSON.stringify(values).slice(1, -1);
  return `{${items.replace(/\\(?:u....|.)/g, (escape) => /["\\]$/.test(escape) ? escape : JSON.parse(`"${escape}"`))}}`;
}
