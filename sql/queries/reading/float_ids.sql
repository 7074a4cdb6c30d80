{# For each file, whether every id of a column is written as a float: in its first lines or, if the `plain` files are
   known, in the whole of each other. A test on the row's number, unlike one on its line, lets a scan skip the rest. #}
select rankwh_file as file, bool_and({{ rankwh.is_float_text('id') }}) as has_floats
from (
    select rankwh_file, {{ rankwh.clean_text(rankwh.text(rankwh.identifier(column)), type) }} as id
    from ({{ source }}) as source
    {%- if plain is none %}
    {{ 'limit 1000' if is_one_file else 'where rankwh_row < 1000' }}
    {%- elif plain %}
    where rankwh_file not in ({{ rankwh.literals(plain) }})
    {%- endif %}
) as ids
group by rankwh_file
