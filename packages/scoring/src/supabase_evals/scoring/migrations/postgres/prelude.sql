-- What migrations may expect of a Supabase database, in outline. Run once, by the superuser.
-- Whatever is missing here makes a replay "unknown", never a failure.

create role anon;
create role authenticated;
create role service_role bypassrls;
create role authenticator noinherit;
create role dashboard_user;
create role supabase_auth_admin;
create role supabase_storage_admin;
-- As on Supabase, migrations do not run as a superuser. CREATEROLE is withheld too: on
-- Postgres 15 it lets a role grant itself the server's files.
create role postgres login bypassrls
  in role anon, authenticated, service_role, supabase_auth_admin, supabase_storage_admin;
alter database postgres owner to postgres;
alter schema public owner to postgres;
alter role postgres set search_path = "$user", public, extensions;

create schema extensions authorization postgres;
create extension "uuid-ossp" with schema extensions;
create extension pgcrypto with schema extensions;
create schema auth authorization supabase_auth_admin;
create schema storage authorization supabase_storage_admin;
grant usage on schema auth, extensions, public, storage to anon, authenticated, service_role;

set role postgres;
create publication supabase_realtime;

set role supabase_auth_admin;
create table auth.users (
  id uuid primary key, instance_id uuid, aud varchar(255), role varchar(255),
  email varchar(255), email_change varchar(255), phone text, encrypted_password varchar(255),
  confirmation_token varchar(255), recovery_token varchar(255),
  raw_app_meta_data jsonb, raw_user_meta_data jsonb,
  is_super_admin boolean, is_sso_user boolean not null default false,
  is_anonymous boolean not null default false,
  invited_at timestamptz, confirmed_at timestamptz, email_confirmed_at timestamptz,
  phone_confirmed_at timestamptz, last_sign_in_at timestamptz, banned_until timestamptz,
  created_at timestamptz, updated_at timestamptz, deleted_at timestamptz
);
create table auth.identities (
  id uuid primary key default gen_random_uuid(),
  user_id uuid not null references auth.users on delete cascade,
  provider text not null, provider_id text, identity_data jsonb,
  last_sign_in_at timestamptz, created_at timestamptz, updated_at timestamptz
);
create table auth.mfa_factors (
  id uuid primary key, user_id uuid not null references auth.users on delete cascade,
  friendly_name text, factor_type text, status text not null
);
-- No request is ever in flight, so these have nothing to tell.
create function auth.jwt() returns jsonb stable return null::jsonb;
create function auth.uid() returns uuid stable return null::uuid;
create function auth.role() returns text stable return null::text;
create function auth.email() returns text stable return null::text;

set role supabase_storage_admin;
create table storage.buckets (
  id text primary key, name text not null, owner uuid, owner_id text,
  public boolean default false, avif_autodetection boolean default false,
  allowed_mime_types text[], file_size_limit bigint,
  created_at timestamptz default now(), updated_at timestamptz default now()
);
create table storage.objects (
  id uuid primary key default gen_random_uuid(), bucket_id text references storage.buckets,
  name text, owner uuid, owner_id text, version text, path_tokens text[],
  metadata jsonb, user_metadata jsonb, last_accessed_at timestamptz,
  created_at timestamptz default now(), updated_at timestamptz default now()
);
alter table storage.objects enable row level security;
create function storage.filename(name text) returns text immutable
  return substring(name from '[^/]*$');
create function storage.extension(name text) returns text immutable
  return substring(name from '[^./]*$');
create function storage.foldername(name text) returns text[] immutable
  return string_to_array(substring(name from '^(.*)/'), '/');

reset role;
