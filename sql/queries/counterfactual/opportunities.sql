{# The rows of `rankwh opportunities`. The logged order can always be kept, so no gain in clicks is below 0.
   Where both halves find some of a subject's items buried, those that only one half finds are not named. #}
{%- set subject, name = ('query_key', 'item_id') if by == 'query' else ('item_key', 'query') %}
with buried as (
    select
        query_key,
        item_key,
        any_value(item_id) as item_id,
        any_value(query) as query,
        {{ rankwh.count_if('is_buried') }} as halves,
        sum(impressions)::bigint as impressions,
        round(weighted_avg(usual, impressions))::integer as position,
        sum(rate * impressions) * ln(weighted_avg(usual, impressions)) as promise
    from rates
    inner join queries using (query_key)
    group by query_key, item_key
    having bool_or(is_buried)
),

named as (
    select
        {{ subject }}::ubigint as subject,
        any_value(item_id) as item_id,
        first(query order by promise desc, query) as query,
        sum(requests)::bigint as requests,
        list(({{ name }}, position) order by promise desc, {{ name }})[:{{ most }}] as promoted
    from (select * from buried qualify halves = max(halves) over (partition by {{ subject }}))
    inner join (select query_key, requests from queries) using (query_key)
    group by subject
),

subjects as (
    {%- if by == 'query' %}
    select query_key::ubigint as subject, queries.query, queries.requests, promoted
    from queries
    left join named on named.subject = queries.query_key
    {%- else %}
    select * replace (nullif(query, '') as query) from named
    {%- endif %}
)

select
    {{ 'item_id, ' if by == 'item' }}query,
    requests,
    {%- for figure in figures %}
    {{ 'greatest(%s, 0)' % figure if figure in ['gain', 'ci_high'] else 'coalesce(%s, 0)' % figure }} as {{ figure }},
    {%- endfor %}
    case when ci_low > 0 then 'better' else 'unclear' end as result,
    case when is_buried then promoted else [] end as promoted
from subjects
left join gains using (subject)
order by greatest(gains.gain, 0) desc, is_buried desc, requests desc, {{ 'item_id' if by == 'item' else 'query' }}
{{ 'limit ' ~ top if top }}
