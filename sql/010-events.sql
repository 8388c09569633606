-- Each row is a series of events of one kind, written in the transaction that made them true. An order's event holds
-- only the order's id and version, so that it costs next to nothing until somebody reads it.
create table filehub_outbox (
  key uuid primary key default gen_random_uuid(),
  type text not null,
  feed text not null,
  size integer not null,
  order_ids bigint[],
  order_versions integer[],
  -- For events of other kinds: an array with the data of each.
  data jsonb,
  -- Events are numbered from 1, without gaps, in the order of their commits. This is the number of the row's last.
  last_position bigint unique,
  created_at timestamptz not null default now()
);

create table filehub_outbox_state (
  is_only_row boolean primary key default true constraint only_row check (is_only_row),
  last_position bigint not null default 0
);

insert into filehub_outbox_state default values;

create function filehub_number_events() returns trigger language plpgsql as $$
begin
  with state as (update filehub_outbox_state set last_position = last_position + new.size returning last_position)
  update filehub_outbox set last_position = (select last_position from state), created_at = clock_timestamp()
  where key = new.key;
  return null;
end $$;

-- It fires during the commit, and the state's row stays locked until the commit is visible. So no reader can see a
-- number before all the lower ones, and no slow or frozen worker can hold the lock.
create constraint trigger numbered_at_commit after insert on filehub_outbox
  deferrable initially deferred for each row execute function filehub_number_events();
