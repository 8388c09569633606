-- The acknowledged parts of files that are not yet delivered in full.
create table filehub_parts (
  arrival_id bigint not null references filehub_arrivals on delete cascade,
  -- The sender may replace a file between two attempts, and its parts then start afresh.
  file_sha256 text not null,
  part integer not null,
  parts integer not null,
  sha256 text not null,
  acknowledged_at timestamptz not null default now(),
  primary key (arrival_id, file_sha256, part),
  constraint part_in_range check (part between 1 and parts)
);
