{# One page of the queries that hold the text of `search`, in any letter case. Each row has the number of such `queries`.
   By score, those with under `few` requests come last, since one request can give any score.
   Those that are `ranked` come first, in that order. #}
{%- set fraction = rankwh.fraction(measure) %}
with figures as (
    select
        query,
        count(*) as requests,
        sum({{ rankwh.double(fraction.numerator) }}) / nullif(sum({{ rankwh.double(fraction.denominator) }}), 0) as score,
        {{ rankwh.count_if('shown = 0') }} as no_results,
        {{ rankwh.count_if('relevant > 0') }} as successes,
        sum(clicks) / nullif(sum(shown), 0) as ctr,
        sum(revenue) as revenue
    from recommendation_metrics
    where query is not null
    {%- if search %} and {{ rankwh.matches_search('query', search) }}{% endif %}
    group by query
)

select *, count(*) over () as queries
from figures
{%- if ranked %}
left join (select unnest([{{ rankwh.literals(ranked) }}]) as query, unnest(range({{ ranked | length }})) as rank) using (query)
{%- endif %}
order by
    {%- if ranked %}
    rank nulls last,
    {%- endif %}
    {%- if sort == 'score' %}
    score is null, requests < {{ few }}, round(score, 12){{ ' desc' if measure.lower_is_better }},
    {%- endif %}
    requests desc, query
limit {{ most }} offset {{ skipped }}
