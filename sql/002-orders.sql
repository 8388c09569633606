create table orders (
  id bigint generated always as identity primary key,
  order_id text not null,
  supplier_code text not null,
  order_date date not null,
  order_total numeric not null,
  currency text not null,
  -- The file that it came from, in filehub_arrivals. No foreign key, so that old ledger rows can be deleted.
  arrival_id bigint,
  created_at timestamptz not null default now(),
  constraint orders_once_per_supplier unique (order_id, supplier_code)
);

create index orders_by_date on orders (order_date);
create index orders_by_arrival on orders (arrival_id);

create table order_lines (
  order_id bigint not null references orders on delete cascade,
  line_number integer not null,
  sku text not null,
  description text,
  quantity numeric not null,
  unit_price numeric not null,
  line_total numeric not null,
  primary key (order_id, line_number)
);
