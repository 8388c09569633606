-- Each attempt to send a day's summary, with what it said.
create table filehub_summary_mails (
  id bigint generated always as identity primary key,
  day date not null,
  sent_at timestamptz not null default now(),
  -- Null if nobody got it.
  report json,
  recipients jsonb not null,
  -- Who refused it and why, or why it could not be sent at all.
  failure text
);

create index filehub_summary_mails_by_day on filehub_summary_mails (day);

-- A summary fixes the changes that it will tell of by these ids.
alter table order_versions add id bigint generated always as identity unique;
