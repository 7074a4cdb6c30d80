{# The published purchases that a row of the sample may stand for. #}
{%- set pair = rankwh.hash_of(['ts', 'item_id']) %}
select *
from all_purchases
where {{ rankwh.is_built('dt') }}
    {%- if not is_whole %}
    and {{ pair }} in (
        select {{ pair }} from sample_impressions
        {%- if 'events' in columns %}
        union all
        select {{ pair }} from sample_events
        {%- endif %}
    )
    {%- endif %}
