import type { Sql } from "./interface.ts";

/** How half a surrogate pair is written. PostgreSQL would refuse it. */
const LONE_SURROGATE = /\\ud[89a-f]/;

/** Rows as one parameter, for `jsonb_to_recordset`. */
export function asJson(sql: Sql, rows: object[]): ReturnType<Sql["unsafe"]> {
  const text = JSON.stringify(rows);
  return sql`${LONE_SURROGATE.test(text) ? JSON.stringify(rows, wellFormed) : text}::text::jsonb`;
}

function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
