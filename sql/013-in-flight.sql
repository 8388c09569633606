-- A part is here from just before it is sent until its answer is on record. One that stays may have arrived.
create table filehub_unanswered_parts (
  posting_id bigint not null references filehub_postings on delete cascade,
  part integer not null,
  -- These two are what its receipt will hold, if it is acknowledged.
  sha256 text not null,
  fingerprints bytea,
  -- These two gave it its key.
  body_sha256 text not null,
  answers integer not null,
  -- Null after a kill, unless it is a small file's from a URL.
  body bytea,
  primary key (posting_id, part)
);

-- When the receiver first had any of its records, or a little earlier.
alter table filehub_postings add column begun_at timestamptz not null default now();

update filehub_postings set begun_at = attempted_at;

-- A run has claimed the file, and has not seen it on the server since. A mailbox may have removed it meanwhile.
alter table filehub_arrivals add column is_being_read boolean not null default false;
