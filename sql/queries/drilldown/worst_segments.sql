{# The segments that lost most or, with nothing to compare, the largest. Only these need their medians.
   `crossed` names a column for each key, and `cut` says which figures there are. #}
{%- set order %}
round({{ 1 if cut.lower_is_better else -1 }} * worst.change, 12) desc nulls last, worst.volume desc, {{ keys }}
{%- endset %}
with worst as (
    select * from segments as worst order by {{ order }} limit {{ top }}
),

details as (
    select
        {{ keys }},
        {%- if cut.of_items %}
        {%- for name in ['clicks', 'purchases', 'revenue'] %}
        {{ 'null' if name in cut.unmeasured else 'fsum(' ~ name ~ ') / nullif(sum(volume), 0)' }} as {{ name }}_per_impression,
        {%- endfor %}
        {%- else %}
        percentile(value, 0.5) as median,
        count(case when is_empty then 1 end) as empty,
        {%- endif %}
    from facts
    semi join worst using ({{ keys }})
    where is_now
    group by {{ keys }}
)

select
    segment_key::text as rankwh_key,
    label as segment,
    {%- for name in crossed %}
    key_{{ loop.index }} as {{ rankwh.identifier(name) }},
    {%- endfor %}
    {%- if has_titles %}
    worst.title,
    {%- endif %}
    volume as {{ cut.volume }},
    {%- for name in cut.details %}
    {{ 'coalesce(empty, 0) as ' if name == 'no_results' }}{{ name }},
    {%- endfor %}
    volume_before as {{ cut.volume }}_before,
    mean_before,
    mix,
    quality,
    change,
    share
from worst
left join details using ({{ keys }})
order by {{ order }}
