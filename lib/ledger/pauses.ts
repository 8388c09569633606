/** A web service's Retry-After binds every run, on any machine. */
import { hash } from "node:crypto";
import type { Sql } from "../database/database.ts";

/** What the ledger knows a web service by. It shows no secret, and stays the same when a key in the query changes. */
export function serviceId({ origin, pathname }: URL): string {
  return hash("sha256", `${origin}${pathname}`);
}

export async function recordPause(sql: Sql, service: string, notBefore: Date): Promise<void> {
  await sql`
    insert into filehub_pauses (service, not_before) values (${service}, ${notBefore})
    on conflict (service) do update set not_before = greatest(filehub_pauses.not_before, excluded.not_before)`;
}

export async function pauseOf(sql: Sql, service: string): Promise<Date | undefined> {
  return (await sql`select not_before from filehub_pauses where service = ${service}`)[0]?.not_before;
}
