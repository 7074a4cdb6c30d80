{# The lists that a candidate is replayed on. Those that are sampled tell how much of its exposure was never logged. #}
select
    list_key,
    {%- if key %}
    {{ key }} as query_id,
    md5_number_lower(request_id) % {{ one_in }} = 0 as is_sampled,
    {%- endif %}
    user_key,
    shown,
    has_gaps,
    has_revenue
from lists
where {{ rankwh.is_model(models) }}{% if key %} and {{ key }} in (select query_id from run){% endif %}
