{# One part of an input, under our column names and still in its own types. #}
select
    {%- for name, value in values.items() %}
    {{ value }} as {{ rankwh.identifier(name) }},
    {%- endfor %}
    rankwh_file,
    rankwh_row,
    rankwh_line,
    rankwh_problem,
    rankwh_detail
from ({{ source }}) as source
