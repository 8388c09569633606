alter table filehub_arrivals
  -- The file's rank in the order of arrival, where that is not its id: it was overwritten while it waited, or retried.
  add column place bigint,
  -- An operator put it there, so it waits for no marker and no age.
  add column is_released boolean not null default false,
  -- Its content ended too soon when it was last read, so it is not read again until it changes or has waited long.
  add column looks_unfinished boolean not null default false,
  -- Its content is in filehub_kept_copies.
  add column is_kept boolean not null default false,
  -- Its path on the server of the feed's `archive`.
  add column copy_path text;

-- The content of files that may be on no server: a mailbox removed them, or they could not be archived yet.
create table filehub_kept_copies (
  arrival_id bigint not null references filehub_arrivals on delete cascade,
  piece integer not null,
  bytes bytea not null,
  primary key (arrival_id, piece)
);

insert into filehub_kept_copies select id, 0, kept_copy from filehub_arrivals where kept_copy is not null;
update filehub_arrivals set is_kept = true where kept_copy is not null;
alter table filehub_arrivals drop column kept_copy;

-- Files that were taken and stay on their server. A row outlives its file, since an empty listing may be a fault.
create table filehub_left_files (
  feed text not null,
  name text not null,
  -- The server and folder, by which a renamed feed finds its rows.
  location text not null,
  size bigint not null,
  -- Null if another content could have the same size and time, so that the file must be read once more.
  modified_ms bigint,
  sha256 text,
  primary key (feed, name)
);

create index filehub_left_files_by_location on filehub_left_files (location, feed);

-- How far each feed's server was ahead of us when it was last measured.
create table filehub_clocks (
  feed text primary key,
  offset_ms float8 not null
);
