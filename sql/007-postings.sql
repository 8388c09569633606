-- A posting is the delivery of one file's records, through every attempt and correction. It does not depend on an
-- arrival, since a corrected file is another arrival. Of a feed's finished postings, only the latest is kept.
create table filehub_postings (
  id bigint generated always as identity primary key,
  feed text not null,
  -- Hashes of where the feed collects and where it delivers, by which a renamed feed is known.
  source text,
  destination text,
  -- The arrival that began it, or that went through all its parts. This is the number that start_over takes.
  arrival_id bigint not null,
  -- The start_over that it has obeyed already.
  started_over bigint,
  file_name text,
  file_sha256 text not null,
  -- A hash of what stands before its first record, less any time of day.
  header text,
  -- The file's rank in the order of arrival, which a retry of it keeps.
  place bigint,
  -- The place of the last file that resembled a correction of it, but was posted whole.
  passed_by bigint,
  -- The last arrival that went on only because the feed's resume or start_over named it.
  answered bigint,
  -- What its idempotency keys are derived from.
  seed text not null,
  parts integer not null,
  records bigint,
  -- A hash of all the parts, set once every one is delivered.
  digest text,
  attempted_at timestamptz not null default now()
);

create index filehub_postings_by_feed on filehub_postings (feed);

-- What the receiver has said to the parts of an unfinished posting.
create table filehub_receipts (
  posting_id bigint not null references filehub_postings on delete cascade,
  part integer not null,
  sha256 text not null,
  acknowledged boolean not null,
  -- Eight bytes for each of the part's records that the receiver has. A kill in a large file leaves this null.
  fingerprints bytea,
  -- How often a part with this number was acknowledged or refused. The next one needs another key.
  answers integer not null,
  -- A refused part that is kept to be sent alone, and the answer that it got.
  refused_body bytea,
  refusal text,
  primary key (posting_id, part),
  constraint refusal_has_body check ((refusal is null) = (refused_body is null))
);

-- The times that web services have named in Retry-After, by a hash of the service's address.
create table filehub_pauses (
  service text primary key,
  not_before timestamptz not null
);

-- The ETag and Last-Modified of each page of a URL feed's latest download.
create table filehub_validators (
  feed text primary key,
  -- A hash of the address and the other settings that decide what is downloaded.
  request text not null,
  sha256 text not null,
  pages jsonb not null,
  downloaded_at timestamptz not null default now()
);

insert into filehub_postings (feed, arrival_id, started_over, place, file_name, file_sha256, seed, parts, attempted_at)
select a.feed, a.id, a.id, a.id,
  -- Once another file has come under its name, the name no longer says that a file is a correction of this one.
  case when not exists (
    select from filehub_arrivals later
    where later.feed = a.feed and later.name = a.name and later.id > a.id and later.outcome = 'processed'
  ) then a.name end,
  p.file_sha256, encode(sha256(convert_to(a.key || ' ' || p.file_sha256, 'UTF8')), 'hex'), max(p.parts),
  max(p.acknowledged_at)
from filehub_parts p join filehub_arrivals a on a.id = p.arrival_id
group by a.id, p.file_sha256
order by max(p.acknowledged_at);

insert into filehub_receipts (posting_id, part, sha256, acknowledged, answers)
select posting.id, p.part, p.sha256, true, 1
from filehub_parts p join filehub_postings posting using (arrival_id, file_sha256);

-- A rejected file's next part may be the one that was refused, and a receiver would answer its key as before.
insert into filehub_receipts (posting_id, part, sha256, acknowledged, answers)
select posting.id, missing.part, '', false, 1
from filehub_postings posting
join filehub_arrivals a on a.id = posting.arrival_id and a.outcome = 'rejected',
lateral (
  select min(part) as part from generate_series(1, posting.parts) part
  where part not in (select part from filehub_receipts where posting_id = posting.id)
) missing
where missing.part is not null;

drop table filehub_parts;
