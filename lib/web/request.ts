/** Reads what a request says, strictly. */
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import * as v from "valibot";
import { describeIssue } from "../settings/issues.ts";

export const rowId = v.pipe(v.string("must be text"), v.regex(/^\d{1,18}$/, "must be a number"));

export const runId = v.pipe(v.string(), v.uuid("must be a run's id"));

/** A person at the page gets pages and redirects. Everyone else gets JSON. */
export function isBrowser(c: Context): boolean {
  // Some programs' HTTP clients ask for HTML too, but only a program sends the token.
  return /text\/html/.test(c.req.header("Accept") ?? "") && !/^Bearer /i.test(c.req.header("Authorization") ?? "");
}

export function checked<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortPipeEarly: true });
  if (result.success) return result.output;
  throw new HTTPException(400, { message: result.issues.map((issue) => describeIssue(issue)).join("; ") });
}

/** The query's parameters, without the fields that a form left empty. */
export function queryOf<Entries extends v.ObjectEntries>(
  c: Context,
  entries: Entries,
): Partial<v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  const given = Object.entries(c.req.query()).map(([key, value]) => [key, value?.replaceAll("\0", "").trim()]);
  const query = Object.fromEntries(given.filter(([, value]) => value));
  return checked(v.partial(v.object(entries)), query) as ReturnType<typeof queryOf<Entries>>;
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new HTTPException(404, { message: `There is no such ${what}` });
  return value;
}

/** The `:id` in the path. One of the wrong form names nothing. */
export function idOf(c: Context, schema: v.GenericSchema<string>, what: string): string {
  const id = c.req.param("id");
  return found(v.is(schema, id) ? id : undefined, what);
}
