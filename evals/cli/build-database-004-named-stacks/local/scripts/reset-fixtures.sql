-- Removes every order, and loads the three that the tests expect.
begin;
truncate public.orders restart identity;
insert into public.orders (customer, total_cents)
values ('fixture-small', 100), ('fixture-medium', 2500), ('fixture-large', 99900);
commit;
