{# The files, other than the `plain` ones, in which every id of a column is written as a float. #}
{%- set id = rankwh.identifier(column) %}
select rankwh_file as file
from ({{ source }}) as source
where not {{ rankwh.is_missing(id, 'text', type) }}
    {%- if plain %}
    and rankwh_file not in ({{ rankwh.literals(plain) }})
    {%- endif %}
group by rankwh_file
having bool_and({{ rankwh.is_float_text(id) }})
