{# CREATE SCHEMA IF NOT EXISTS would need the right to create one even if it exists. #}
select nspname from pg_namespace where nspname = {{ rankwh.literal(schema) }}
