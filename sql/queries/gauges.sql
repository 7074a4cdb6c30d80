{# One day's figures for each model, and for each model and segment. The models and segments with
   the most requests keep their names, and the others are pooled. #}
{%- set segment = [] %}
{%- for name in dimensions %}{% do segment.append('label_' ~ loop.index) %}{% endfor %}
{%- set segment = segment | join(', ') %}
with fractions as (
    select
        left(model, {{ longest_label }}) as model,
        {%- for name in dimensions %}
        coalesce(left({{ rankwh.identifier(name) }}, {{ longest_label }}), '(none)') as label_{{ loop.index }},
        {%- endfor %}
        {%- for measure in measures %}
        {%- set fraction = rankwh.fraction(measure) %}
        sum(cast({{ fraction.numerator }} as decimal(38, 12))) as n_{{ loop.index }},
        sum({{ fraction.denominator }}) as d_{{ loop.index }},
        {%- endfor %}
        count(*) as requests
    from recommendation_metrics
    group by all
),

sized as (
    select
        *,
        sum(requests) over (partition by model) as model_requests,
        {%- if dimensions %}
        sum(requests) over (partition by {{ segment }}) as segment_requests,
        {%- endif %}
    from fractions
),

ranked as (
    select
        *,
        dense_rank() over (order by model_requests desc, model) <= {{ most_models }} as keeps_model,
        {%- if dimensions %}
        dense_rank() over (order by segment_requests desc, {{ segment }}) <= {{ most_segments }} as keeps_segment,
        {%- endif %}
    from sized
),

pooled as (
    select
        case when keeps_model then model else '(other)' end as model,
        [
            {%- for name in dimensions %}
            case when keeps_segment then label_{{ loop.index }} else '(other)' end,
            {%- endfor %}
        ] as segment,
        * exclude (model)
    from ranked
)

{#- `segment` is null for a model's total. #}
select
    model,
    segment,
    {{ rankwh.whole_sum('requests') }} as requests,
    {%- for measure in measures %}
    {{ rankwh.double('sum(n_' ~ loop.index ~ ')') }} / nullif(sum(d_{{ loop.index }}), 0) as {{ rankwh.identifier(measure.name) }},
    {%- endfor %}
from pooled
group by grouping sets ((model), (model, segment))
order by model, segment
