create table filehub_runs (
  id uuid primary key,
  job text not null,
  status text not null default 'running' constraint known_status check (status in ('running', 'succeeded', 'failed')),
  started_at timestamptz not null default now(),
  finished_at timestamptz,
  result jsonb,
  constraint finished_unless_running check ((status = 'running') = (finished_at is null))
);

create index filehub_runs_running on filehub_runs (job) where status = 'running';
create index filehub_runs_by_job on filehub_runs (job, started_at);

-- How each feed's latest poll went.
create table filehub_feeds (
  name text primary key,
  first_polled_at timestamptz not null default now(),
  last_polled_at timestamptz not null default now(),
  last_success_at timestamptz,
  error text,
  -- Some of the files in its folder that its pattern does not match.
  unmatched jsonb not null default '[]'
);

-- One row for each upload. It is open from the first sight of the file until the file has left the incoming folder,
-- and a later upload of the same name gets a row of its own.
create table filehub_arrivals (
  id bigint generated always as identity primary key,
  key uuid not null default gen_random_uuid(),
  feed text not null,
  name text not null,
  size bigint not null,
  -- The server's own time for the file, in milliseconds. It is only ever compared with itself.
  modified_ms bigint not null,
  markers jsonb not null default '[]',
  sha256 text,
  first_seen_at timestamptz not null default now(),
  unchanged_since timestamptz not null default now(),

  -- 'withdrawn' is a file that its sender took away after we had begun on it.
  outcome text not null default 'waiting'
    constraint known_outcome check (outcome in ('waiting', 'failed', 'processed', 'rejected', 'withdrawn')),
  reason text,
  report text,
  decided_at timestamptz,

  claimed_by uuid,
  claims integer not null default 0,
  -- How many runs died while they held the file.
  crashes integer not null default 0,

  archived_path text,
  archive_error text,
  -- The content, kept only while the move fails, in case the sender overwrites the file meanwhile.
  kept_copy bytea,
  closed_at timestamptz,
  retried_at timestamptz,

  constraint decided_has_outcome check ((decided_at is null) = (outcome in ('waiting', 'failed'))),
  constraint closed_is_decided check (closed_at is null or (decided_at is not null and claimed_by is null))
) with (fillfactor = 70);

create unique index filehub_arrivals_open on filehub_arrivals (feed, name) where closed_at is null;
create index filehub_arrivals_unarchived on filehub_arrivals (feed) where closed_at is null and decided_at is not null;
create index filehub_arrivals_by_feed on filehub_arrivals (feed, id);
create index filehub_arrivals_by_name on filehub_arrivals (lower(name) text_pattern_ops);

-- Running totals of the closed arrivals, so that no report has to count them.
create table filehub_daily_counts (
  feed text not null,
  day date not null,
  outcome text not null,
  files integer not null,
  primary key (feed, day, outcome)
);
