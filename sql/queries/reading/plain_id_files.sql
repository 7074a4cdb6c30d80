{# The files that have, near their start, an id that is not written as a float.
   A test on the row's number, unlike one on its line, lets a scan skip the rest of each file. #}
{%- set id = rankwh.identifier(column) %}
select rankwh_file as file
from (
    select rankwh_file, {{ id }} from ({{ source }}) as source
    {{ 'limit 1000' if is_one_file else 'where rankwh_row < 1000' }}
) as first_lines
group by rankwh_file
having bool_or(not {{ rankwh.is_missing(id, 'text', type) }} and not {{ rankwh.is_float_text(id) }})
