insert into public.customers (id, email, signed_up_on)
select 10000 + n, 'reader' || n || '@example.com', date '2025-01-01' + n % 180
from generate_series(0, 1199) n;

insert into public.orders (id, customer_id, total_cents, placed_on)
select
  50000 + n,
  case when n % 75 <> 0 then 10000 + ('x' || left(md5('85:' || n), 7))::bit(28)::int % 1200 end,
  1000 + n * 37 % 9000,
  date '2025-07-01' + n % 180
from generate_series(1, 1800) n;
