{# For DuckDB: the rows with each pinned column in its old type. #}
select * replace (
    {%- for pin in pinned %}
    {%- set name = rankwh.identifier(pin.column.source) %}
    cast({{ name }} as {{ pin.old_type }}) as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
)
from ({{ select }})
