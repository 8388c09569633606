-- A row is written before its file is delivered, and is due once the file has been decided on.
create table filehub_acknowledgements (
  arrival_id bigint primary key references filehub_arrivals on delete cascade,
  -- What an EDI file's answer must quote, until it is sent.
  interchanges jsonb not null default '[]',
  -- Set once the answer is whole on the server, under its temporary name.
  path text,
  sent_at timestamptz
);

create index filehub_acknowledgements_unsent on filehub_acknowledgements (arrival_id) where sent_at is null;

-- X12's control numbers have nine digits.
create sequence filehub_control_numbers maxvalue 999999999 cycle;
