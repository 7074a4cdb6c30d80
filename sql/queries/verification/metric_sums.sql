{# Each measure's two sums over the requests of a day and model, or of a sample of a dimension's segments.
   `size` tells how much rounding those sums may have gathered. #}
{%- set segment = rankwh.identifier(dimension) if dimension else rankwh.text('null') %}
select
    {{ rankwh.by_model() }},
    {{ segment }} as segment,
    {%- for measure in measures %}
    {%- if measure.logs_only %}
    {%- set numerator, denominator = rankwh.contribution(measure, 'numerator'), rankwh.contribution(measure, 'denominator') %}
    {{ rankwh.double('sum(' ~ numerator ~ ')') }} as numerator_{{ loop.index }},
    {{ rankwh.double('sum(' ~ denominator ~ ')') }} as denominator_{{ loop.index }},
    {{ rankwh.double('sum(abs(' ~ numerator ~ ') + abs(' ~ denominator ~ '))') }} as size_{{ loop.index }},
    {%- else %}
    coalesce(sum({{ rankwh.identifier(measure.column) }}), 0) as numerator_{{ loop.index }},
    count({{ rankwh.identifier(measure.column) }}) as denominator_{{ loop.index }},
    0 as size_{{ loop.index }},
    {%- endif %}
    {%- endfor %}
    count(*) as requests
from recommendation_metrics
where {{ rankwh.is_built('dt') }}{{ ' and ' ~ rankwh.is_sampled(segment, buckets) if dimension }}
group by {{ rankwh.by_model('recommendation_metrics') }}{{ ', recommendation_metrics.' ~ segment if dimension }}
