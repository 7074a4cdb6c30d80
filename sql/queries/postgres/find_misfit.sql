{# For DuckDB: a row if the old type of a pinned column would change any of its values. #}
{% set name = rankwh.identifier(pin.column.source) %}
select 1
from ({{ select }})
where try_cast(try_cast({{ name }} as {{ pin.old_type }}) as {{ pin.column.type }}) is distinct from {{ name }}
limit 1
