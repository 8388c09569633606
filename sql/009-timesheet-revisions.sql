-- A row of filehub_timesheet_batches is one file's publication, and its sender is the producer that sent it. Several
-- publications can now share a transaction, so a producer may have several in doubt.
drop index filehub_timesheet_batches_in_doubt;
create index filehub_timesheet_batches_in_doubt on filehub_timesheet_batches (sender) where published_at is null;

alter table filehub_timesheet_batches
  add column first_date date,
  add column last_date date,
  -- The file's rank in the order of arrival.
  add column place bigint,
  -- The arrivals whose rows the file repeated.
  add column repeats jsonb not null default '[]',
  add column corrections_digest text;

update filehub_timesheet_batches b set first_date = r.first_date, last_date = r.last_date
from (
  select batch_id, min(date) as first_date, max(date) as last_date from filehub_timesheet_rows group by batch_id
) r
where r.batch_id = b.id;

create index filehub_timesheet_batches_by_name on filehub_timesheet_batches (file_name, id);

-- A correction is a further row for the same contractor, day and site. The last one stands.
alter table filehub_timesheet_rows add column is_withdrawn boolean not null default false;

-- Rows are looked up by publication only after a crash. They are written in its order, so this index costs little.
drop index filehub_timesheet_rows_by_batch;
create index filehub_timesheet_rows_by_batch on filehub_timesheet_rows using brin (batch_id);

-- The rows that a publication left out, with whatever could be read of them. The rest is empty.
create table filehub_timesheet_withheld (
  batch_id integer not null references filehub_timesheet_batches on delete cascade,
  number integer not null,
  contractor_id text not null default '',
  date text not null default '',
  site_code text not null default '',
  hours_worked text not null default '',
  released_by integer references filehub_timesheet_batches on delete set null,
  primary key (batch_id, number)
);

create index filehub_timesheet_withheld_by_release on filehub_timesheet_withheld (released_by);

-- Until now only their number was kept.
insert into filehub_timesheet_withheld (batch_id, number)
select id, generate_series(1, substring(summary from '(\d+) withheld')::integer) from filehub_timesheet_batches;

-- What a quarantined file would change, and whether an operator has allowed it.
create table filehub_timesheet_corrections (
  arrival_id bigint primary key,
  feed text not null,
  sha256 text not null,
  digest text not null,
  differences text not null,
  approved_at timestamptz
);

create index filehub_timesheet_corrections_by_digest on filehub_timesheet_corrections (digest);
