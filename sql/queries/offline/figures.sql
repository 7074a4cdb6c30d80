{# One row per judged query and measure: its value by people's labels and by the model's, each null if they left the
   query out. With a `baseline`, these are differences from it. Without a model, every judgment counts as people's. #}
select
    segment,
    {{ 'weight' if labels.is_weighted else '1::double as weight' }},
    unnest([{{ rankwh.literals(measures | map(attribute='name') | list) }}]) as measure,
    {{ rankwh.values_by('by_people' if labels.model else 'true', '', measures, baseline) | indent(4) }} as people,
    {{ rankwh.values_by('by_model', 'model ', measures, baseline) | indent(4) if labels.model else 'null::double' }} as model
from {{ scores }} as later
{%- if baseline %}
join {{ baseline }} as earlier using (query_id)
{%- endif %}
{%- if labels.model %}
join labelled_queries using (query_id)
{%- endif %}
{%- if labels.is_weighted %}
join query_weights using (query_id)
{%- endif %}
