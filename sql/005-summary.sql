-- One row for each day whose summary has reached somebody.
create table filehub_summaries (
  day date primary key,
  -- Goes up each time that --force sends the day again.
  edition integer not null,
  order_ids int8multirange not null,
  -- The addresses that have this edition.
  recipients jsonb not null,
  sent_at timestamptz not null default now()
);

-- One row. Ids are not committed in order, so no high-water mark can say which orders have been reported. Ranges can:
-- an order that is not committed yet, or whose day has not come, stays behind as a gap, and intake writes nothing more.
create table filehub_summary_state (
  is_only_row boolean primary key default true constraint only_row check (is_only_row),
  installation uuid not null default gen_random_uuid(),
  unreported_order_ids int8multirange not null default '{[0,9223372036854775807)}'
);

insert into filehub_summary_state default values;

-- The day of the summary that told of the file's rejection, or of the rows that were left out of it.
alter table filehub_arrivals add column reported_on date;

-- A file that goes through whole enters neither index.
create index filehub_arrivals_faulty on filehub_arrivals (id) where outcome = 'rejected' or report is not null;
create index filehub_arrivals_by_summary on filehub_arrivals (reported_on) where outcome = 'rejected' or report is not null;
