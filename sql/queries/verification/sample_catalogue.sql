{# The catalogue's rows for the items that the sample showed or that are judged for its queries. #}
select *
from source_items
where item_id in (
    select item_id from sample_impressions
    {%- if 'judgments' in columns %}
    union all
    select item_id from source_judgments where query in (select query from sample_impressions)
    {%- endif %}
)
