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

create index filehub_left_files_by_name on filehub_left_files (name);
drop index filehub_timesheet_batches_by_name;
create index filehub_timesheet_batches_by_feed on filehub_timesheet_batches (feed, id);

-- A run has claimed the file, and has not seen it on the server since. A mailbox may have removed it meanwhile.
alter table filehub_arrivals add column is_being_read boolean not null default false;
