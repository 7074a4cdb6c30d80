{# The lists that a candidate is replayed on. Its share of unlogged exposure is measured on the sampled ones. #}
select
    list_key,
    {%- if key %}
    id_key,
    hash(lists.request_id) % {{ one_in }} = 0 as is_sampled,
    {%- endif %}
    person,
    bucket,
    shown,
    has_gaps
from lists
{%- if key %}
inner join ids on ids.query_id = lists.{{ key }}
{%- endif %}
where {{ rankwh.is_model(models) }}
