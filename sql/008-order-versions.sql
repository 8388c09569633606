-- `orders` and `order_lines` hold each order as it stands now. What a partner did not say is null.
alter table orders
  alter order_total drop not null,
  add delivery_date date,
  -- Shipping, discounts and the like. It is part of order_total.
  add adjustment numeric,
  add extra jsonb,
  add status text not null default 'open' constraint known_status check (status in ('open', 'incomplete', 'cancelled')),
  add version integer not null default 1,
  -- What this version's document asked for: new, replace, change or cancel.
  add action text not null default 'new',
  -- Of a document that held only changed lines, so that it is known when it comes again.
  add change_digest text,
  -- Where this version's file stands in the order of arrival. Null if it was stored before orders had versions.
  add file_place bigint,
  add changed_at timestamptz;

alter table order_lines
  alter sku drop not null,
  alter unit_price drop not null,
  alter line_total drop not null,
  add line_id text,
  add unit text,
  add extra jsonb;

-- Each version that a later one has replaced. An order that never changed has no row here.
create table order_versions (
  order_id bigint not null references orders on delete cascade,
  version integer not null,
  status text not null,
  order_date date not null,
  order_total numeric,
  currency text not null,
  delivery_date date,
  adjustment numeric,
  extra jsonb,
  arrival_id bigint,
  change_digest text,
  file_place bigint,
  created_at timestamptz not null,
  replaced_at timestamptz not null default now(),
  -- The day of the summary that told of its replacement.
  reported_on date,
  primary key (order_id, version)
);

create index order_versions_by_arrival on order_versions (arrival_id);
create index order_versions_by_summary on order_versions (reported_on);

create table order_version_lines (
  order_id bigint not null,
  version integer not null,
  line_number integer not null,
  sku text,
  description text,
  quantity numeric not null,
  unit_price numeric,
  line_total numeric,
  line_id text,
  unit text,
  extra jsonb,
  primary key (order_id, version, line_number),
  foreign key (order_id, version) references order_versions on delete cascade
);

-- Every version of every order, the current one included.
create view order_history as
select id as order_id, version, status, order_date, order_total, currency, delivery_date, adjustment, extra, arrival_id,
  change_digest, coalesce(changed_at, created_at) as created_at
from orders
union all
select order_id, version, status, order_date, order_total, currency, delivery_date, adjustment, extra, arrival_id,
  change_digest, created_at
from order_versions;

create view order_line_history as
select l.order_id, version, line_number, sku, description, quantity, unit_price, line_total, line_id, unit, l.extra
from order_lines l join orders on orders.id = l.order_id
union all
select * from order_version_lines;

-- The newest file that sent each order again. It is kept apart, so that a repeat leaves the order's row untouched.
create table filehub_order_repeats (
  order_id bigint primary key references orders on delete cascade,
  file_place bigint not null
);

-- The lines in which a file differs from a stored order, until the file has been judged. No row is ever committed.
create unlogged table filehub_proposed_lines (
  order_id bigint not null,
  line_number integer not null,
  sku text,
  description text,
  -- Null for a line that is to be deleted.
  quantity numeric,
  unit_price numeric,
  line_total numeric,
  line_id text,
  unit text,
  extra jsonb,
  primary key (order_id, line_number)
);

-- Rejected files whose changes an operator has accepted.
create table filehub_accepted_files (
  file_place bigint not null,
  sha256 text not null,
  accepted_at timestamptz not null default now(),
  primary key (file_place, sha256)
);

-- One version of an order as `preview` prints it. Past 50,000 lines it has only their count, to keep memory flat.
create function filehub_order_json(wanted_id bigint, wanted_version integer) returns json stable language sql as $$
  select (
    jsonb_build_object(
      'orderId', o.order_id, 'supplierCode', o.supplier_code, 'orderDate', h.order_date, 'currency', h.currency,
      'orderTotal', h.order_total::text, 'version', h.version, 'status', h.status,
      'lines', case when size.count <= 50000 then (
        select coalesce(jsonb_agg(
          jsonb_build_object(
            'sku', sku, 'description', description, 'quantity', quantity::text, 'unitPrice', unit_price::text,
            'lineTotal', line_total::text
          ) || jsonb_strip_nulls(jsonb_build_object('lineId', line_id, 'unit', unit, 'extra', l.extra))
          order by line_number
        ), '[]')
        from order_line_history l where l.order_id = wanted_id and l.version = wanted_version
      ) end
    ) || jsonb_strip_nulls(jsonb_build_object(
      'deliveryDate', h.delivery_date, 'adjustment', h.adjustment::text, 'extra', h.extra,
      'lineCount', case when size.count > 50000 then size.count end
    ))
  )::json
  from orders o, order_history h,
    (select count(*) from order_line_history l where l.order_id = wanted_id and l.version = wanted_version) size
  where o.id = wanted_id and h.order_id = wanted_id and h.version = wanted_version
$$;

-- The feeds whose supplier is their own name, and where each has collected its files.
create table filehub_named_suppliers (
  source text not null,
  feed text not null,
  supplier text not null,
  primary key (source, feed)
);
