{# One row per day, model, segment and measure, from `requests`, which has the columns of recommendation_metrics.
   A model's total has no dimension. Segments with under `least` requests are left out, and all but the `most` largest.
   `variance` is that of one request's part in the value, and tells how much a day of few requests may stray. #}
{% macro series(requests, measures, dimensions, least=0, most=none) -%}
with fractions as not materialized (
    select
        dt,
        model,
        {%- for name in dimensions %}
        {{ rankwh.identifier(name) }} as dimension_{{ loop.index }},
        {%- endfor %}
        {%- for measure in measures %}
        {%- set fraction = rankwh.fraction(measure) %}
        {{ rankwh.double(fraction.numerator) }} as n_{{ loop.index }},
        {{ rankwh.double(fraction.denominator) }} as d_{{ loop.index }},
        {%- endfor %}
    from {{ requests }}
),

sums as (
    select
        dt,
        model,
        case when false then ''
            {%- for name in dimensions %}
            when grouping(dimension_{{ loop.index }}) = 0 then {{ rankwh.literal(name) }}
            {%- endfor %}
        end as dimension,
        coalesce({% for name in dimensions %}dimension_{{ loop.index }}, {% endfor %}cast(null as text)) as segment,
        count(*) as requests,
        [
            {%- for measure in measures %}
            {%- set n, d = 'n_' ~ loop.index, 'd_' ~ loop.index %}
            {
                'metric': {{ rankwh.literal(measure.name) }},
                'n': coalesce(sum({{ n }}), 0), 'd': nullif(sum({{ d }}), 0),
                'nn': sum({{ n }} * {{ n }}), 'nd': sum({{ n }} * {{ d }}), 'dd': sum({{ d }} * {{ d }})
            },
            {%- endfor %}
        ] as metrics
    from fractions
    group by grouping sets ((dt, model){% for name in dimensions %}, (dt, model, dimension_{{ loop.index }}){% endfor %})
),

largest as (
    select *
    from sums
    {#- A segment is null on days built before its dimension was listed. #}
    where dimension is null or (segment is not null and requests >= {{ least }})
    {%- if most %}
    qualify row_number() over (partition by dt, dimension order by requests desc, model, segment) <= {{ most }}
        or dimension is null
    {%- endif %}
)

select
    dt,
    model,
    dimension,
    segment,
    metric,
    n / d as value,
    n as numerator,
    coalesce(d, 0) as denominator,
    requests,
    greatest(nn - 2 * value * nd + value * value * dd, 0) * requests / (d * d) as variance
from (select * exclude (metrics), unnest(metrics, recursive := true) from largest)
{%- endmacro %}
