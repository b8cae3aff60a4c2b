insert into public.products (id, title, price_cents)
select n, 'Product ' || n, 500 + n * 25 from generate_series(1, 200) n;

insert into public.orders (customer_email, product_id, total_cents, created_at)
select
  'shopper' || n % 20000 || '@example.com',
  1 + n % 200,
  525 + n % 200 * 25,
  timestamptz '2025-01-01 00:00+00' + n * interval '100 seconds'
from generate_series(1, 300000) n;

analyze public.products, public.orders;
