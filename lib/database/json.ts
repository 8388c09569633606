import type { Sql } from "./interface.ts";

/** Rows as one parameter, for `jsonb_to_recordset`. */
export function asJson(sql: Sql, rows: object[]): ReturnType<Sql["unsafe"]> {
  const text = JSON.stringify(rows, (_, value) => typeof value === "string" ? value.toWellFormed() : value);
  return sql`${text}::text::jsonb`;
}
