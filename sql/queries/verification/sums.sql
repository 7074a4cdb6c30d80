{# Plain `sums` of a published table, for each day and each value of some `keys`. #}
{%- set keys = keys | list + (['surface'] if 'model' in keys and rankwh.has_surfaces() else []) %}
select
    dt
    {%- for key in keys %},
    {{ key }}
    {%- endfor %}
    {%- for name, value in sums.items() %},
    {{ rankwh.double('sum(' ~ value ~ ')') }} as {{ rankwh.identifier(name) }}
    {%- endfor %}
from {{ table }}
where {{ rankwh.is_built('dt') }}
group by dt{% for key in keys %}, {{ key }}{% endfor %}
