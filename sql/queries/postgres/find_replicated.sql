{# The tables that logical replication follows, and that refuse a DELETE because nothing identifies their rows. #}
select relation.relname as name
from pg_class as relation
join pg_namespace as namespace on namespace.oid = relation.relnamespace
where namespace.nspname = {{ rankwh.literal(schema) }}
    and (namespace.nspname, relation.relname) in (select schemaname, tablename from pg_publication_tables)
    and relation.relreplident = 'd'
    and not exists (select 1 from pg_index where indrelid = relation.oid and indisprimary)
