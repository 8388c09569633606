-- The new rows of one file. A batch is written before it is sent, and stays unpublished while its fate is in doubt.
create table filehub_timesheet_batches (
  id integer generated always as identity primary key,
  feed text not null,
  destination text not null,
  sender text not null,
  arrival_id bigint not null,
  file_name text not null,
  sha256 text not null,
  summary text not null,
  report text,
  created_at timestamptz not null default now(),
  published_at timestamptz
);

-- A sender keeps one receipt, so it can have only one batch in doubt.
create unique index filehub_timesheet_batches_in_doubt on filehub_timesheet_batches (sender) where published_at is null;
create index filehub_timesheet_batches_by_arrival on filehub_timesheet_batches (arrival_id);

-- Each contractor's rows of one day are numbered. Two workers that add to the same day take the same number, so one of
-- them fails and looks again.
create table filehub_timesheet_rows (
  date date not null,
  contractor_id text collate "C" not null,
  destination text collate "C" not null,
  number_in_day integer not null,
  site_code text not null,
  hours_worked numeric not null,
  batch_id integer not null,
  constraint one_writer_per_day primary key (date, contractor_id, destination, number_in_day)
);

create index filehub_timesheet_rows_by_batch on filehub_timesheet_rows (batch_id);
