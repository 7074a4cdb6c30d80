{# The segments that lost most or, with nothing to compare, the largest. Only these need their medians. #}
{%- set order = 'round(' ~ harm ~ ' * change, 12) desc nulls last, volume desc, ' ~ keys %}
with worst as (
    select * from segments order by {{ order }} limit {{ top }}
),

details as (
    select
        {{ keys }},
        {%- if of_items %}
        {%- for name in ['clicks', 'purchases', 'revenue'] %}
        fsum({{ name }}) / nullif(sum(volume), 0) as {{ name }}_per_impression,
        {%- endfor %}
        {%- else %}
        percentile(value, 0.5) as median,
        count(case when is_empty then 1 end) as no_results,
        {%- endif %}
    from facts
    semi join worst using ({{ keys }})
    where is_now
    group by {{ keys }}
)

select [{{ keys }}] as keys, *
from worst
left join details using ({{ keys }})
order by {{ order }}
