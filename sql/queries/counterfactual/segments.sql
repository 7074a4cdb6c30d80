{# For each value of each of the `facets`: the users of the lists to be judged, and those of the curve's `sources`.
   If several sources are `needed`, the smallest of those counts. #}
with counts as (
    {%- for facet in facets %}
    {{ 'union all' if not loop.first }}
    select
        {{ rankwh.literal(facet) }} as facet,
        coalesce(({{ facet }})::text, '(none)') as value,
        model,
        is_judged,
        count(distinct person) as users
    from sampled
    group by all
    {%- endfor %}
)

select
    facet,
    value,
    {{ rankwh.sum_if('is_judged', 'users') }} as judged,
    coalesce((list(users order by users desc) filter (where {{ rankwh.is_model(sources) }}))[{{ needed }}], 0) as sources
from counts
group by facet, value
order by judged desc, value
