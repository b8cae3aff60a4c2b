create table public.customers (
  id bigint primary key,
  email text not null unique,
  signed_up_on date not null
);

create table public.orders (
  id bigint primary key,
  -- Null for a guest's order.
  customer_id bigint references public.customers,
  total_cents integer not null,
  placed_on date not null
);

alter table public.customers enable row level security;
alter table public.orders enable row level security;
