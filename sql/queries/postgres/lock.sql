{# One publisher to a schema at a time. The lock lasts as long as the session. #}
{% set key = "hashtext('rankwh'), hashtext(" ~ rankwh.literal(schema) ~ ")" %}
{% if wait %}
set lock_timeout = '{{ seconds }}s';
select pg_advisory_lock({{ key }})
{% else %}
select pg_try_advisory_lock({{ key }}) as locked
{% endif %}
