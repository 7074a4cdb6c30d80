{# One publisher to a schema at a time. The lock lasts as long as the transaction. #}
{% set key = "hashtext('rankwh'), hashtext(" ~ rankwh.literal(schema) ~ ")" %}
{% if wait %}
set local lock_timeout = '{{ seconds }}s';
select pg_advisory_xact_lock({{ key }})
{% else %}
select pg_try_advisory_xact_lock({{ key }}) as locked
{% endif %}
