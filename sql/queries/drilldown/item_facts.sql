{# The impressions of items in the two periods, and what happened to them, as rows of one relation.
   Impressions are kept only as daily counts, so their rows have no request. Those of the users who count in no
   test are looked up in their lists, so that the test can take them off the counts. #}
{%- set on_surface = 'surface = ' ~ rankwh.literal(surface) if surface else 'true' %}
with requests as not materialized (
    select dt, request_id, model, {{ unit }} as user_id from recommendation_metrics where {{ on_surface }}
),

facts as (
    select
        dt,
        model,
        {{ 'item_id' if column == 'item_id' else 'value' }} as {{ rankwh.identifier(column) }},
        null as request_id,
        null as user_id,
        impressions as rankwh_impressions,
        0 as clicks,
        0 as purchases,
        0 as revenue
    {%- if column == 'item_id' %}
    from daily_item_exposure
    where {{ on_surface }}
    {%- else %}
    from daily_attribute_exposure
    where {{ on_surface }} and attribute = {{ rankwh.literal(column) }}
    {%- endif %}

    union all

    select
        items.dt,
        requests.model,
        {{ rankwh.text('items.' ~ rankwh.identifier(column)) }},
        items.request_id,
        requests.user_id,
        0,
        cast(items.clicked as integer),
        cast(items.purchased as integer),
        coalesce(items.revenue, 0)
    from request_items as items
    inner join requests using (dt, request_id)
    where items.position is not null and (items.clicked or items.purchased or items.revenue <> 0)
    {%- if users.busiest %}

    union all

    select dt, model, {{ rankwh.text('shown_items.' ~ rankwh.identifier(column)) }}, null, user_id, 0, 0, 0, 0
    from shown_items
    inner join (select * from requests where not {{ rankwh.is_ordinary(users) }}) using (dt, request_id)
    {%- endif %}
)

select
    dt >= date '{{ first }}' as is_now,
    {%- for name in by %}
    coalesce({{ rankwh.identifier(name) }}, '(none)') as key_{{ loop.index }},
    {%- endfor %}
    dt,
    request_id,
    user_id,
    rankwh_impressions as volume,
    {{ rankwh.double(metric) }} as numerator,
    {{ rankwh.double('rankwh_impressions') }} as denominator,
    clicks,
    purchases,
    revenue
from facts
where {{ condition }}
