{# What the runner's own health checks found, as daily_health reads it. #}
select cast(null as date) as dt, '' as name, '' as effect, '' as detail where false
{%- for day, check, effect, detail in findings %}
union all
select date '{{ day }}', '{{ check }}', '{{ effect }}', {{ rankwh.literal(detail) }}
{%- endfor %}
