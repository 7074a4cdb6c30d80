{# The files that have, near their start, an id that is not written as a float. #}
{%- set id = rankwh.identifier(column) %}
select {{ 'distinct' if not is_one_file }} rankwh_file as file
from ({{ source }}) as source
where not {{ rankwh.is_missing(id, 'text', type) }} and not {{ rankwh.is_float_text(id) }}
{{ 'limit 1' if is_one_file else 'and rankwh_line <= 1000' }}
