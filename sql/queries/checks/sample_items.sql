select item_id, published_at
from stg_rankwh__items
where published_at is not null and item_id in (
    select item_id from sample_impressions
    {%- if rankwh.has_input('judgments') %}
    union
    select item_id from stg_rankwh__judgments where query in (select query from sample_impressions)
    {%- endif %}
)
