{# A run's `scores`, with the new values by `people` and by the `model` where there are any. A measure's own column is
   people's value if they labelled the query. Until there are columns for the model, the scores are all its own. #}
select
    query_id
    {%- for measure in measures %}
    {%- set column, for_model = rankwh.identifier(measure.column), rankwh.identifier('model ' ~ measure.column) %}
    {%- set is_new = not measure.needs_catalogue %},
    coalesce({{ 'people.' ~ column ~ ', ' if is_new }}scores.{{ for_model if is_models else column }}) as {{ column }}
    {%- if has_model %},
    coalesce({{ 'model.' ~ column ~ ', ' if model and is_new }}scores.{{ for_model if has_model_columns else column }}) as {{ for_model }}
    {%- endif %}
    {%- endfor %}
from {{ scores }} as scores
left join ({{ people }}) as people using (query_id)
{%- if model %}
left join ({{ model }}) as model using (query_id)
{%- endif %}
