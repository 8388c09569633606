/** The statements on postings, which sql/007-postings.sql describes. */
import type { Sql } from "../../database/database.ts";
import { type ClaimedFile, deliveredFiles, firstSeen, openProblems } from "../../ledger/deliveries.ts";
import type { Fragment } from "../../ledger/files.ts";
import type { Feed } from "../../settings/feed.ts";
import type { Settings } from "../../settings/settings.ts";
import { sourceId } from "../../sources/source.ts";
import type { FileParts } from "../file-parts.ts";

/** For this long, a file of any name can continue a posting. So it can while the posting's file is an open problem. */
const ANY_NAME_DAYS = 30;
const KEPT_DAYS = 400;
/** This long after a posting has begun, a file of the same name may well be the next day's. */
const RECENT_HOURS = 12;

/** A feed's name, and what it can be known by once that has changed. */
export interface Route {
  feed: string;
  source: string;
  destination: string;
  /** A feed that is still in the settings has not been renamed. */
  allFeeds: string[];
}

export interface PostingRow {
  id: string;
  arrivalId: string;
  startedOver: string | null;
  destination: string | null;
  fileName: string | null;
  fileSha256: string;
  seed: string;
  parts: number;
  /** Null until its latest attempt has gone through all its parts. */
  records: number | null;
  digest: string | null;
  header: string | null;
  place: string | null;
  answered: string | null;
  /** Whether a file that looked like its correction was posted whole. */
  isPassed: boolean;
  /** Whether refused parts wait to be sent alone. */
  keepsParts: boolean;
  /** Whether the receiver has, or may have, any of its records. */
  hasBegun: boolean;
  hasUnanswered: boolean;
  isRecent: boolean;
  /** Whether it had stopped before the file came. One that was there already cannot be the answer to that. */
  wasTriedBefore: boolean;
  /** Whether a later file of its name was delivered, so that the name no longer marks a correction. */
  isNameReused: boolean;
  /** Whether an earlier one was, as where every week's file has one name. */
  isNameUsual: boolean;
}

interface Attempt {
  /** Of the posting that it continues. */
  id?: string;
  seed: string;
  header: string;
  startedOver?: number;
  isAnswered?: boolean;
  keepsAge?: boolean;
}

export function routeOf(settings: Settings, feed: Feed, destination: string): Route {
  return { feed: feed.name, source: sourceId(settings, feed), destination, allFeeds: settings.feedNames("transform") };
}

/** The feed's last delivery, and the unfinished postings that the file might continue, the latest first. */
export async function postingsFor(sql: Sql, route: Route, file: ClaimedFile): Promise<PostingRow[]> {
  const hasNamesake = (when: Fragment): Fragment =>
    sql`
    digest is null and exists (
      select from ${deliveredFiles(sql)} a
      where lower(a.name) = lower(p.file_name) and a.feed in (p.feed, ${route.feed}) and ${when}
    )`;
  return await sql<PostingRow[]>`
    select id, arrival_id as "arrivalId", started_over as "startedOver", destination, file_name as "fileName",
      file_sha256 as "fileSha256", seed, parts, records::float8, digest, header, place, answered,
      passed_by is not null as "isPassed",
      exists (select from filehub_receipts where posting_id = p.id and refusal is not null) as "keepsParts",
      has_begun as "hasBegun", has_unanswered as "hasUnanswered",
      begun_at > now() - make_interval(hours => ${RECENT_HOURS}) as "isRecent",
      attempted_at < ${firstSeen(sql, file)} as "wasTriedBefore",
      ${hasNamesake(sql`a.id > p.arrival_id and a.decided_at > p.attempted_at`)} as "isNameReused",
      ${hasNamesake(sql`a.id < p.arrival_id`)} as "isNameUsual"
    from filehub_postings p, lateral (
      select exists (select from filehub_unanswered_parts where posting_id = p.id) as has_unanswered
    ) doubt, lateral (
      select digest is not null or has_unanswered or exists (
        select from filehub_receipts where posting_id = p.id and (acknowledged or fingerprints is not null)
      ) as has_begun
    ) progress
    where (${isOnRoute(sql, route)} or digest is null and ${isLeftBehind(sql, route)})
      and passed_by is distinct from ${file.place} and (
      digest is not null or file_sha256 = ${file.sha256} or place = ${file.place}
      or has_begun and exists (select from ${openProblems(sql)} problem where problem.id = p.arrival_id)
      or passed_by is null and (
        file_name = ${file.name} or has_begun and attempted_at > now() - make_interval(days => ${ANY_NAME_DAYS})
      )
    )
    order by attempted_at desc, id desc`;
}

/** Adds a posting, or brings the one with `id` up to date. Returns its id. */
export async function savePosting(
  sql: Sql,
  { feed, source, destination }: Route,
  file: ClaimedFile,
  parts: FileParts,
  { id, seed, header, startedOver, isAnswered, keepsAge = false }: Attempt,
): Promise<string> {
  const attempt = {
    feed,
    source,
    destination,
    file_name: file.name,
    file_sha256: file.sha256,
    parts: parts.count,
    header,
    place: file.place,
    passed_by: null,
    ...isAnswered && { answered: file.id },
  };
  if (id) {
    await sql`
      update filehub_postings
      set ${sql(attempt)}, records = null, attempted_at = now(),
        begun_at = case when ${keepsAge} then begun_at else now() end
      where id = ${id}`;
    return id;
  }
  const row = { ...attempt, seed, arrival_id: file.id, started_over: startedOver ?? null };
  return (await sql`insert into filehub_postings ${sql(row)} returning id`)[0].id;
}

export async function forgetPostings(sql: Sql, postings: PostingRow[]): Promise<void> {
  if (postings.length === 0) return;
  await sql`delete from filehub_postings where id = any (${postings.map(({ id }) => id)}::bigint[])`;
}

/** From now on, these postings can be continued only while their files are open problems, or by a retry. */
export async function passPostings(sql: Sql, postings: PostingRow[], by: ClaimedFile): Promise<void> {
  await sql`update filehub_postings set passed_by = ${by.place} where id = any (${
    postings.map(({ id }) => id)
  }::bigint[])`;
}

/** Makes it the feed's last delivery. Without a `digest`, it stays unfinished, for the sake of its refused parts. */
export async function closePosting(
  sql: Sql,
  route: Route,
  { id, arrivalId, records, digest }: Pick<PostingRow, "id" | "arrivalId" | "records" | "digest">,
): Promise<void> {
  await sql`
    with earlier as (
      delete from filehub_postings
      where ${isOnRoute(sql, route)} and id <> ${id}
        and (digest is not null or attempted_at < now() - make_interval(days => ${KEPT_DAYS}))
    ), receipts as (
      delete from filehub_receipts where posting_id = ${id} and ${digest !== null}
    ), answered as (
      delete from filehub_unanswered_parts where posting_id = ${id}
    )
    update filehub_postings
    set arrival_id = ${arrivalId}, records = ${records}, digest = ${digest}
    where id = ${id}`;
}

export function isOnRoute(sql: Sql, route: Route): Fragment {
  return sql`(feed = ${route.feed} or source = ${route.source} and ${isLeftBehind(sql, route)})`;
}

/** It went to the same receiver, from a feed that has left the settings. */
function isLeftBehind(sql: Sql, { destination, allFeeds }: Route): Fragment {
  return sql`(destination = ${destination} and feed <> all (${allFeeds}::text[]))`;
}
