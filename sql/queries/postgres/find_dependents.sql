{# The views and other objects that use a column. PostgreSQL describes a view by its rule. #}
select distinct replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', '') as name
from pg_depend
join pg_attribute on attrelid = refobjid and attnum = refobjsubid
where refclassid = 'pg_class'::regclass
    and refobjid = {{ rankwh.literal(table.name) }}::regclass
    and attname = {{ rankwh.literal(column.name) }}
order by name
