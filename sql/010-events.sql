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
  -- The run that rejected a file. Its alerts wait for it to end, so that they make one message.
  run_id uuid,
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

-- A trigger, so that no way of deciding on a file can leave its event out. The event holds only what the partner may
-- read in the report beside the file.
create function filehub_record_file_event() returns trigger language plpgsql as $$
begin
  insert into filehub_outbox (type, feed, size, run_id, data)
  values (
    case new.outcome when 'rejected' then 'file.rejected' else 'file.incomplete' end, new.feed, 1, new.claimed_by,
    jsonb_build_array(jsonb_build_object(
      'feed', new.feed, 'fileId', new.id::text, 'name', new.name, 'report', new.report,
      'reason', case new.outcome when 'rejected' then split_part(new.report, E'\n', 1) else new.reason end
    ))
  );
  return null;
end $$;

create trigger faulty_file_has_event after update of decided_at on filehub_arrivals for each row
  when (old.decided_at is null and new.decided_at is not null and (new.outcome = 'rejected' or new.report is not null))
  execute function filehub_record_file_event();

-- The events that follow a position, in order. To keep an answer small, it may end before max_count.
create function filehub_events(after bigint, max_count integer default 100, types text[] default null, feeds text[] default null)
returns table ("position" bigint, id text, type text, feed text, "timestamp" timestamptz, data json)
language plpgsql stable as $$
declare
  series filehub_outbox;
  bytes bigint := 0;
begin
  loop
    select * into series from filehub_outbox o
    where o.last_position > after and (types is null or o.type = any (types)) and (feeds is null or o.feed = any (feeds))
    order by o.last_position limit 1;
    exit when not found;
    -- Otherwise the arrays would be unpacked again for each event.
    series.order_ids := series.order_ids[:];
    series.order_versions := series.order_versions[:];
    for place in greatest(1, after - series.last_position + series.size + 1) .. series.size loop
      "position" := series.last_position - series.size + place;
      id := series.key || '-' || place;
      type := series.type;
      feed := series.feed;
      "timestamp" := series.created_at;
      if series.type like 'order.%' then
        data := filehub_order_json(series.order_ids[place], series.order_versions[place]);
      else
        data := series.data -> (place - 1);
      end if;
      -- An order that somebody has deleted has no events any more.
      continue when data is null;
      return next;
      max_count := max_count - 1;
      bytes := bytes + octet_length(data::text);
      if max_count = 0 or bytes > 4000000 then return; end if;
    end loop;
    after := series.last_position;
  end loop;
end $$;

-- How far each section of [notify] has got.
create table filehub_notifiers (
  name text primary key,
  -- Every event up to here has been sent, apart from those in held.
  position bigint not null,
  held jsonb not null default '[]',
  -- Nothing got through at the latest attempt, so new events wait for retry_at too.
  is_down boolean not null default false,
  failures integer not null default 0,
  error text,
  failing_since timestamptz,
  retry_at timestamptz,
  last_sent_at timestamptz
);

alter table filehub_feeds
  -- The trouble that the latest alert told of, until the feed recovers.
  add column alerted text constraint known_alert check (alerted in ('late', 'failing')),
  -- An operator has said that no file is to be expected for the due times up to this one.
  add column excused_until timestamptz;

-- A file that was rejected, or had rows left out, is an open problem until it is retried or resolved.
alter table filehub_arrivals add column resolved_at timestamptz, add column resolution text;

update filehub_arrivals a set resolved_at = now(), resolution = 'It is from before problems were kept open'
where (outcome = 'rejected' or report is not null) and decided_at < now() - interval '1 day'
  and id < (select max(id) from filehub_arrivals where feed = a.feed);

create index filehub_arrivals_problems on filehub_arrivals (feed, id)
  where (outcome = 'rejected' or report is not null) and retried_at is null and resolved_at is null;
create index filehub_arrivals_retried on filehub_arrivals (feed, name) where retried_at is not null;

-- What operators have done about a file.
create table filehub_actions (
  arrival_id bigint not null references filehub_arrivals on delete cascade,
  action text not null,
  actor text,
  done_at timestamptz not null default now()
);

create index filehub_actions_by_arrival on filehub_actions (arrival_id);

create index filehub_runs_idle on filehub_runs (job, started_at)
  where status = 'succeeded' and job <> 'summary' and not result @? '$.files[*] ? (@.outcome != "waiting")';

create index filehub_arrivals_by_age on filehub_arrivals (closed_at) where closed_at is not null;
