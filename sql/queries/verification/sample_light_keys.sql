{# The drawn ids, less the oversized ones. #}
select *
from sample_keys as drawn
{%- for id in ['request_id', 'user_id', 'device_id'] %}
{{ 'where' if loop.first else 'and' }} not exists (select 1 from sample_oversized as heavy where heavy.{{ id }} = drawn.{{ id }})
{%- endfor %}
